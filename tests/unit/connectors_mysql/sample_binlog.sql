-- sample.binlog is the file in which MySQL 8.4 logged these statements, with gtid_mode = ON and
-- binlog_checksum = NONE.
CREATE DATABASE shop;
USE shop;
CREATE TABLE t (id INT PRIMARY KEY, n MEDIUMINT UNSIGNED DEFAULT 4, price DECIMAL(5,2),
  wide DECIMAL(50,1), at DATETIME(3), stamp TIMESTAMP NULL, day DATE, span TIME(1), flags BIT(9),
  name CHAR(3) CHARSET latin1, code BINARY(2), kind ENUM('a', 'b'), tags SET('x', 'y'), doc JSON
) CHARSET utf8mb4;
INSERT INTO t VALUES (1, 16777215, -1.5, 2.5, '2024-02-29 01:02:03.456', FROM_UNIXTIME(86400), '2024-03-01',
  '-01:00:00.5', 257, 'ab', 'c', 'b', 'x,y', '{"k": [1, "a string that is long enough"], "l": 2}');
ALTER TABLE t ADD note VARCHAR(5) AFTER id, DROP wide;
SET binlog_row_value_options = PARTIAL_JSON, gtid_next = 'AUTOMATIC:tag';
UPDATE t SET doc = JSON_REMOVE(JSON_SET(doc, '$.k[0]', 7), '$.l');
SET binlog_row_image = MINIMAL, binlog_transaction_compression = ON, gtid_next = 'AUTOMATIC';
INSERT INTO t (id) VALUES (2), (3), (4);
SET binlog_transaction_compression = OFF;
XA START 'x';
DELETE FROM t WHERE id = 2;
XA END 'x';
XA PREPARE 'x';
XA COMMIT 'x';
TRUNCATE t;
RENAME TABLE t TO u;
