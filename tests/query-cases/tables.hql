set hive.exec.dynamic.partition.mode=nonstrict;

create table users (id int, name string, city string, joined date);
insert into users values
  (1, 'Ann', 'Oslo', '2020-12-30'), (2, 'Bo', 'Lima', '2021-01-01'),
  (3, '陈静', '上海', '2021-01-02'), (4, 'Dee', null, null);

create table raw_visits (user_id int, page string, at_time timestamp, spent decimal(6,2), dt string);
insert into raw_visits values
  (1, 'home', '2021-01-01 08:00:00', null, '2021-01-01'),
  (1, 'cart', '2021-01-01 08:00:30', 10.50, '2021-01-01'),
  (2, 'home', '2021-01-01 09:15:00', null, '2021-01-01'),
  (1, 'home', '2021-01-02 10:00:00', 2.25, '2021-01-02'),
  (3, 'cart', '2021-01-02 10:00:45', 99.00, '2021-01-02'),
  (null, 'home', '2021-01-02 23:59:59', null, '2021-01-02'),
  (1, 'pay', '2021-01-04 07:00:00', 10.50, '2021-01-04'),
  (9, 'pay', '2021-01-04 07:30:00', 4.00, '2021-01-04');

create table visits (user_id int, page string, at_time timestamp, spent decimal(6,2))
partitioned by (dt string);
insert into visits partition (dt) select * from raw_visits;

create table posts as
select id, if(tags = '-', null, split(tags, ',')) as tags, str_to_map(props) as props,
  named_struct('id', author, 'place', named_struct('city', city)) as author
from (select 1 as id, 'sql,hive' as tags, 'a:1,b:2' as props, 1 as author, 'Oslo' as city
  union all select 2, 'hive', 'a:3', 2, 'Lima'
  union all select 3, '-', 'c:4', 1, 'Oslo') p;

create view daily as select dt, count(*) as visits, sum(spent) as spent from visits group by dt;
