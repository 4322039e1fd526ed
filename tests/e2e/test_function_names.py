"""Functions that users know from other dialects."""


def test_ifnull_is_nvl(sql):
    row = sql("SELECT ifnull(NULL, 'a'), ifnull(1.5, 2.5), ifnull(NULL, NULL), ifnull(1, 'b')")
    assert row == "a\t1.5\tNULL\t1\n"


def test_only_a_typo_gets_a_hint(sql):
    for typo, meant in {"lenght": "length", "substing": "substring", "dateadd": "date_add"}.items():
        assert f"did you mean '{meant}'" in sql.error(f"SELECT {typo}(1)")
    for name in ("len", "now", "cosh", "last", "btrim", "nvl2", "dayofyear", "count_if"):
        assert "SHOW FUNCTIONS" in sql.error(f"SELECT {name}(1)")
