-- Makes sample.ibd.gz. On a server from `scripts/mysql-server 8.4 FOLDER --innodb-page-size=4k`:
--
--   mysql --default-character-set=utf8mb4 -uroot -S FOLDER/mysql.sock <sample.sql
--   gzip -9n <FOLDER/data/sample/t.ibd >sample.ibd.gz
--
-- The table has three levels, values off the page, and rows of three versions.
CREATE DATABASE sample CHARSET utf8mb4;
USE sample;
SET time_zone = '+00:00';
CREATE TABLE t (
  k VARCHAR(180), id INT, gone TEXT, amount DECIMAL(12, 3), wide DECIMAL(50, 10), bits BIT(9),
  day DATE, moment DATETIME(3), instant TIMESTAMP(6) NULL, span TIME(2), size ENUM('s', 'l'),
  tags SET('a', 'b'), city CHAR(4) CHARSET gbk, body LONGTEXT, doc JSON, PRIMARY KEY (k, id)
);
INSERT INTO t
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 60)
SELECT
  CONCAT(LPAD(n, 2, 0), REPEAT('😀', 170)), n, 'gone', -n / 8, n * 1000000, n, '2020-02-29',
  '2021-03-15 03:04:05.678', FROM_UNIXTIME(n), '-100:00:00.25', 1 + n % 2, n % 4, '湖北',
  IF(n % 20 = 0, REPEAT('long ', 12000), NULL),
  JSON_OBJECT('n', n, 'list', JSON_ARRAY(1.5, 2e20, DATE '2020-01-01', X'00', NULL),
              'text', REPEAT('x', IF(n = 30, 9000, 1)))
FROM numbers;
ALTER TABLE t ADD added DOUBLE DEFAULT 0.5 AFTER id, ALGORITHM = INSTANT;
INSERT INTO t (k, id) VALUES ('61', 61);
ALTER TABLE t DROP gone, ALGORITHM = INSTANT;
INSERT INTO t (k, id, added) VALUES ('62', 62, 2);
UPDATE t SET doc = JSON_REPLACE(doc, '$.text', REPEAT('y', 5000)) WHERE id = 30;
DELETE FROM t WHERE id = 2;
FLUSH TABLES t FOR EXPORT;
