-- sample_mariadb.binlog is the file in which MariaDB 10.11 logged these statements, with
-- binlog_format = ROW, binlog_checksum = NONE and binlog_row_metadata = FULL.
CREATE DATABASE shop;
USE shop;
CREATE TABLE t (id INT PRIMARY KEY, token UUID, address INET6, doc JSON, year YEAR, score DOUBLE,
  name VARCHAR(300) CHARSET utf16, place POINT) CHARSET utf8mb4;
INSERT INTO t VALUES (1, '123e4567-e89b-12d3-a456-426655440000', '::1', '[1]', 2024, 1.5, 'a', POINT(1, 2));
SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10;
SET binlog_alter_two_phase = ON;
ALTER TABLE t ADD note VARCHAR(5) AFTER id, DROP place;
XA START 'x';
UPDATE t SET note = 'new';
XA END 'x';
XA PREPARE 'x';
XA COMMIT 'x';
SET GLOBAL log_bin_compress = OFF;
BEGIN;
INSERT INTO t (id) VALUES (2);
SAVEPOINT s;
DELETE FROM t WHERE id = 2;
COMMIT;
SET binlog_format = STATEMENT;
UPDATE t SET score = RAND();
