-- An XXL-JOB 2.2 centre's database: the tables that an import reads, with a small company's rows.
-- 2.4.sql upgrades it, and 3.4.sql upgrades that. Load them in order into an empty utf8mb4 database.
SET NAMES utf8mb4;

CREATE TABLE xxl_job_group (
  id int AUTO_INCREMENT PRIMARY KEY,
  app_name varchar(64),
  title varchar(12),
  address_type tinyint DEFAULT 0,
  address_list varchar(512)
);

CREATE TABLE xxl_job_info (
  id int AUTO_INCREMENT PRIMARY KEY,
  job_group int,
  job_cron varchar(128),
  job_desc varchar(255),
  add_time datetime DEFAULT '2020-05-01 09:00:00',
  update_time datetime DEFAULT '2020-05-01 09:00:00',
  author varchar(64) DEFAULT '张三',
  alarm_email varchar(255),
  executor_route_strategy varchar(50) DEFAULT 'FIRST',
  executor_handler varchar(255),
  executor_param varchar(512),
  executor_block_strategy varchar(50) DEFAULT 'SERIAL_EXECUTION',
  executor_timeout int DEFAULT 0,
  executor_fail_retry_count int DEFAULT 0,
  glue_type varchar(50) DEFAULT 'BEAN',
  glue_source mediumtext,
  glue_remark varchar(128),
  glue_updatetime datetime DEFAULT '2020-05-01 09:00:00',
  child_jobid varchar(255),
  trigger_status tinyint DEFAULT 0,
  trigger_last_time bigint DEFAULT 0,
  trigger_next_time bigint DEFAULT 0
);

CREATE TABLE xxl_job_logglue (
  id int AUTO_INCREMENT PRIMARY KEY,
  job_id int,
  glue_type varchar(50),
  glue_source mediumtext,
  glue_remark varchar(128),
  add_time datetime,
  update_time datetime
);

CREATE TABLE xxl_job_user (
  id int AUTO_INCREMENT PRIMARY KEY,
  username varchar(50) UNIQUE,
  password varchar(50),
  role tinyint,
  permission varchar(255)
);

-- Group 7's list is only a cache of registrations, and is stale. Group 9's was typed in.
INSERT INTO xxl_job_group VALUES
  (7, 'billing', '结算中心', 0, 'http://127.0.0.1:9998/'),
  (9, 'archive', '归档服务', 1, 'http://127.0.0.1:9999/');

INSERT INTO xxl_job_info (id, job_group, job_desc, job_cron, executor_handler, executor_param, trigger_status) VALUES
  (101, 7, '每日结算', '0/2 * * * * ?', 'greet', '华东区', 1),
  (102, 7, '发送账单', '0 0 2 1 1 ?', 'greet', '账单 📨', 0),
  (103, 7, '清理缓存 🧹', '0/2 * * * * ?', NULL, '缓存', 1),
  (104, 7, '月度报表', '* * * * * ?', 'greet', '已停用', 0),
  (105, 9, '每日结算', '0/2 * * * * ?', 'greet', '归档', 1);

UPDATE xxl_job_info SET child_jobid = '102', alarm_email = 'ops@example.com' WHERE id = 101;

UPDATE xxl_job_info
SET executor_route_strategy = 'SHARDING_BROADCAST', executor_block_strategy = 'DISCARD_LATER', executor_timeout = 90,
    executor_fail_retry_count = 3
WHERE id = 104;

INSERT INTO xxl_job_logglue VALUES
  (1, 103, 'GLUE_SHELL', 'echo "第一版 $1"\n', '最初的版本', '2020-05-02 10:00:00', '2020-05-02 10:00:00'),
  (2, 103, 'GLUE_SHELL', 'echo "第二版 $1"\n', '修正了路径', '2020-06-03 11:00:00', '2020-06-03 11:00:00'),
  (3, 103, 'GLUE_SHELL', 'echo "第三版 $1"\n', '增加了日志', '2020-07-04 12:00:00', '2020-07-04 12:00:00');

UPDATE xxl_job_info job JOIN xxl_job_logglue latest ON latest.job_id = job.id AND latest.id = 3
SET job.glue_type = latest.glue_type, job.glue_source = latest.glue_source, job.glue_remark = latest.glue_remark,
    job.glue_updatetime = latest.update_time;

INSERT INTO xxl_job_user VALUES
  (1, 'admin', MD5('123456'), 1, NULL),
  (2, 'zhangsan', MD5('结算-s3cret'), 0, '7'),
  (3, '运维经理', MD5('manager-pw'), 1, NULL);
