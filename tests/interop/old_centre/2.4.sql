-- Upgrades 2.2.sql to the layout of 2.3 and 2.4, and adds a job that only they can have.
SET NAMES utf8mb4;

ALTER TABLE xxl_job_group MODIFY address_list text, ADD update_time datetime;

ALTER TABLE xxl_job_info
  ADD schedule_type varchar(50) DEFAULT 'NONE',
  ADD schedule_conf varchar(128),
  ADD misfire_strategy varchar(50) DEFAULT 'DO_NOTHING';
UPDATE xxl_job_info SET schedule_type = 'CRON', schedule_conf = job_cron;
UPDATE xxl_job_info SET schedule_type = 'NONE', schedule_conf = NULL WHERE id = 102;
ALTER TABLE xxl_job_info DROP job_cron;

INSERT INTO xxl_job_info
  (id, job_group, job_desc, schedule_type, schedule_conf, misfire_strategy, executor_handler, executor_param,
   trigger_status)
VALUES (106, 7, '同步汇率', 'FIX_RATE', '2', 'FIRE_ONCE_NOW', 'greet', '汇率', 1);
