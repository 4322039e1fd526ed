"""Functions that users know from other dialects."""


def test_ifnull_is_nvl(sql):
    row = sql("SELECT ifnull(NULL, 'a'), ifnull(1.5, 2.5), ifnull(NULL, NULL), ifnull(1, 'b')")
    assert row == "a\t1.5\tNULL\t1\n"


def test_only_a_typo_gets_a_hint(sql):
    for typo, meant in {"lenght": "length", "substing": "substring", "datesub": "date_sub"}.items():
        assert f"did you mean '{meant}'" in sql.error(f"SELECT {typo}(1)")
    for name in ("lg", "coth", "list", "nvl3", "sum_if"):
        assert "SHOW FUNCTIONS" in sql.error(f"SELECT {name}(1)")
