"""CREATE TEMPORARY MACRO."""

import pytest

TWICE = "create temporary macro twice(x int) x * 2;"
NUMBERS = "create table t as select pos as n from (select posexplode(split(space(199), ' '))) p;"


def lines(forage, script):
    return forage.run("sql", "-S", "-e", script).stdout.splitlines()


def test_arguments_take_the_parameters_types(forage):
    script = f"""{TWICE}
        create temporary macro Label(a string, B decimal(4,1), s array<int>) concat(a, b, s[1]);
        create temporary macro answer() 42;
        select twice(4), twice('21'), twice(1.9), twice('x'), twice(null), twice(1 + 2),
          LABEL(1, 2.26, array(7, 8)), answer(), twice((select 5))"""
    assert lines(forage, script) == ["8\t42\t2\tNULL\tNULL\t6\t12.38\t42\t10"]


def test_an_argument_has_one_value(forage):
    script = f"""{NUMBERS}
        create temporary macro gap(x double, y double) x - x + y - y;
        create temporary macro inside(x double, y double) (x + rand() * 0) between y and x;
        create temporary macro outer_gap(x double) gap(x + rand(), x) + x - x;
        create temporary macro draw() rand();
        select max(abs(gap(rand(), n))), min(inside(rand() + 1, (select 0))),
          max(abs(outer_gap(rand()))), count(distinct draw()) from t"""
    assert lines(forage, script) == ["0.0\ttrue\t0.0\t200"]


def test_macros_and_lambdas(forage):
    script = f"""{TWICE}
        create temporary macro spread(r double) transform(array(1, 2, 3), x -> r);
        create temporary macro plus(x int) transform(array(1, 2), y -> x + y);
        select size(array_distinct(spread(rand()))), transform(array(1, 2), x -> twice(x)),
          transform(array(10, 20), y -> plus(y))"""
    assert lines(forage, script) == ["1\t[2,4]\t[[11,12],[21,22]]"]


def test_a_macro_keeps_the_macros_that_it_was_defined_with(forage):
    script = f"""{TWICE}
        create temporary macro fourfold(x int) twice(twice(x));
        create temporary macro twice(x int) twice(x) + 1;
        select fourfold(1), twice(1);
        drop temporary macro twice; drop temporary macro if exists twice;
        select fourfold(2)"""
    assert lines(forage, script) == ["4\t3", "8"]


def test_a_macro_hides_a_function_except_from_views(forage):
    script = """create view v as select upper('a') as u;
        create temporary macro upper(s string) concat(upper(s), '!');
        create temporary macro max(a int, b int) if(a > b, a, b);
        select u, upper('b'), max(1, 2) from v;
        drop temporary macro upper; select upper('c')"""
    assert lines(forage, script) == ["A\tB!\t2", "C"]


def test_macros_in_groups_changes_and_pruning(forage):
    script = f"""{TWICE}
        create table p (v int) partitioned by (d int);
        insert into p partition (d) values (twice(1), 1), (3, 2), (4, 2);
        update p set v = twice(v) where twice(d) = 2;
        select twice(d), twice(sum(twice(v))) from p group by twice(d) order by 1"""
    assert lines(forage, script) == ["2\t16", "4\t28"]
    plan = "\n".join(lines(forage, f"{TWICE} explain select v from p where twice(d) = 4"))
    assert "default.p: 1 partition," in plan


def test_the_branches_of_an_insert_see_the_same_random_rows(forage):
    script = f"""{NUMBERS} create table a (r double); create table b (r double);
        create temporary macro draw() rand();
        from (select draw() as r from t) s insert into a select r insert into b select r;
        select count(*) from a join b on a.r = b.r"""
    assert lines(forage, script) == ["200"]


def test_show_and_describe(forage):
    script = f"{TWICE} show functions like 'twi*'; describe function twice"
    assert lines(forage, script) == ["twice", "twice(x int) -> int", "A temporary macro: x * 2"]
    assert lines(forage, "show functions like 'twi*'") == []


def chain(body, length):
    links = (f"create temporary macro m{i + 1}(x int) {body.format(i)};" for i in range(length))
    return "create temporary macro m0(x int) x;" + "".join(links)


def test_nested_calls_do_not_multiply_their_arguments(forage):
    call = "add(" * 28 + "1" + ")" * 28
    assert lines(forage, f"create temporary macro add(x int) x + x; select {call}") == [str(2**28)]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("select twice(1, 2)", "the macro twice takes 1 argument, but this gives 2"),
        ("select twice(array(1))", "argument 1 of the macro twice: array<int> cannot be cast"),
        ("select twice(1) over ()", "takes no OVER"),
        ("create view v as select twice(1) as a", "cannot call the macro 'twice'"),
        ("create temporary macro m(x int) y", "there is no column 'y'"),
        ("create temporary macro m(x int) m(x)", "there is no function 'm'"),
        ("create temporary macro m(x int, X int) x", "two parameters are named 'x'"),
        ("create temporary macro m(x int) sum(x)", "not allowed in a macro"),
        ("create temporary macro m() (select 1)", "a subquery is not allowed in a macro"),
        ("create macro m() 1", "write TEMPORARY MACRO"),
        ("set hive.exec.drop.ignorenonexistent=false; drop temporary macro m", "no macro 'm'"),
        pytest.param(chain("m{0}(x) + m{0}(x)", 40), "has over 20,000 terms", id="doubling"),
        pytest.param(chain("m{0}(x)", 600), "nested more than 500 deep", id="deep"),
    ],
)
def test_refusals(forage, script, message):
    assert message in forage.run("sql", "-e", TWICE + script, code=1).stderr
