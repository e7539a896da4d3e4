-- Upgrades 2.4.sql to the layout of 3.4, and adds a job whose parameter only that can hold.
SET NAMES utf8mb4;

ALTER TABLE xxl_job_group MODIFY title varchar(64);
ALTER TABLE xxl_job_info MODIFY executor_param text;
ALTER TABLE xxl_job_user MODIFY password varchar(100), ADD token varchar(100);

-- The third user has not set a password since the upgrade, so that hash is still MD5.
UPDATE xxl_job_user SET password = SHA2('123456', 256) WHERE id = 1;
UPDATE xxl_job_user SET password = SHA2('结算-s3cret', 256), token = 'a-live-login' WHERE id = 2;

INSERT INTO xxl_job_info
  (id, job_group, job_desc, schedule_type, schedule_conf, executor_handler, executor_param, trigger_status)
VALUES (107, 7, '批量对账', 'CRON', '0/2 * * * * ?', 'greet', REPEAT('账', 600), 1);
