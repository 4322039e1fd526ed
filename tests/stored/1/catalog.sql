BEGIN TRANSACTION;
CREATE TABLE databases (name TEXT PRIMARY KEY, document TEXT NOT NULL);
INSERT INTO "databases" VALUES('sales','{"comment":"","location":"/user/hive/warehouse/sales.db","name":"sales","properties":{}}');
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('control_folder','/user/hive/warehouse/.forage/b53662c7');
CREATE TABLE partitions (
    database TEXT, table_name TEXT, partition_values TEXT, document TEXT NOT NULL,
    PRIMARY KEY (database, table_name, partition_values));
INSERT INTO "partitions" VALUES('sales','orders','["old"]','{"format":{"input_format":"org.apache.hadoop.hive.ql.io.orc.OrcInputFormat","output_format":"org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat","serde":"org.apache.hadoop.hive.ql.io.orc.OrcSerde","serde_properties":{}},"location":"/user/hive/warehouse/sales.db/orders/region=old","schema":"1","statistics":{"bytes":386,"files":1,"rows":1},"values":["old"]}');
INSERT INTO "partitions" VALUES('sales','orders','["湖/北"]','{"format":{"input_format":"org.apache.hadoop.hive.ql.io.orc.OrcInputFormat","output_format":"org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat","serde":"org.apache.hadoop.hive.ql.io.orc.OrcSerde","serde_properties":{}},"location":"/user/hive/warehouse/sales.db/orders/region=湖%2F北","schema":"1","statistics":{"bytes":388,"files":1,"rows":1},"values":["湖/北"]}');
CREATE TABLE schemas (id INTEGER PRIMARY KEY, columns TEXT NOT NULL UNIQUE);
INSERT INTO "schemas" VALUES(1,'[{"comment":"","name":"id","type":"int"},{"comment":"","name":"tags","type":"array<string>"}]');
CREATE TABLE tables (
    database TEXT, name TEXT, document TEXT NOT NULL, PRIMARY KEY (database, name));
INSERT INTO "tables" VALUES('sales','orders','{"columns":[{"comment":"","name":"id","type":"int"},{"comment":"","name":"tags","type":"array<string>"}],"created_seconds":1798779878,"format":{"input_format":"org.apache.hadoop.hive.ql.io.orc.OrcInputFormat","output_format":"org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat","serde":"org.apache.hadoop.hive.ql.io.orc.OrcSerde","serde_properties":{}},"kind":"managed","location":"/user/hive/warehouse/sales.db/orders","name":{"database":"sales","table":"orders"},"partition_columns":[{"comment":"","name":"region","type":"string"}],"properties":{},"statistics":null,"view_text":""}');
INSERT INTO "tables" VALUES('sales','big','{"columns":[{"comment":"","name":"id","type":"int"},{"comment":"","name":"tags","type":"array<string>"},{"comment":"","name":"region","type":"string"}],"created_seconds":1798779879,"format":{"input_format":"","output_format":"","serde":"","serde_properties":{}},"kind":"view","location":"/","name":{"database":"sales","table":"big"},"partition_columns":[],"properties":{},"statistics":null,"view_text":"select `orders`.`id`, `orders`.`tags`, `orders`.`region` from sales.orders where id > 1"}');
COMMIT;
PRAGMA user_version = 1;
