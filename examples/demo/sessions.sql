-- Adds @rows made-up network sessions, spread at random over @days days from 2017, to a table with
-- no index. Equal settings give equal rows.
CREATE TABLE IF NOT EXISTS t_swmx_sl (
  srun_username VARCHAR(32),
  srun_ip VARCHAR(15),
  srun_mac VARCHAR(17),
  srun_uptime DATETIME,
  srun_downtime DATETIME
) DEFAULT CHARSET = utf8mb4;

INSERT INTO t_swmx_sl
WITH RECURSIVE
  thousand (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM thousand WHERE n < 999),
  numbers AS (
    SELECT (a.n * 1000 + b.n) * 1000 + c.n AS n FROM thousand a, thousand b, thousand c
    WHERE a.n * 1000000 < @rows
  )
SELECT
  2015000000 + n * 2654435761 % 4294967291 % 40000,
  INET_NTOA(167772160 + n * 2246822519 % 4294967291 % 1048576),
  INSERT(INSERT(INSERT(INSERT(INSERT(
    LOWER(HEX(17592186044416 + n * 2654435761 % 4294967291 % 120000 * 2199023251)),
    11, 0, ':'), 9, 0, ':'), 7, 0, ':'), 5, 0, ':'), 3, 0, ':'),
  TIMESTAMP '2017-01-01 00:00:00' + INTERVAL CRC32(n) % (@days * 86400) SECOND,
  TIMESTAMP '2017-01-01 00:00:00' + INTERVAL CRC32(n) % (@days * 86400) + n * 7919 % 28800 SECOND
FROM numbers
WHERE n < @rows;
