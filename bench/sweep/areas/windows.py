"""Every aggregate by group and in each kind of frame, and the functions that only windows have."""

from collections.abc import Iterator

from sweep.lab import ORDERS, Case, Lab

Calls = str | tuple[str, str]

# Hive's calls, and DuckDB's nearest equals where those differ. {} is the place of OVER. The
# aggregates that are cheap and alike share a case.
AGGREGATES: dict[str, Calls] = {
    "counts": "count(*){} + count(status){} + count_if(region > 9){}",
    "count of distinct": "count(DISTINCT customer){}",
    "sums": "sum(customer){} + avg(weight){} + mean(region){}",
    "decimal sums": "sum(amount){} + avg(amount){}",
    "wide decimal sum": "sum(cast(amount AS decimal(38, 2))){}",
    "extremes": "length(min(note){}) + max(weight){} + max_by(id, weight){} + min_by(id, day){}",
    "spreads": "variance(weight){} + var_pop(id){} + var_samp(region){} + stddev(customer){}",
    "deviations": (
        "std(weight){} + stddev_pop(id){} + stddev_samp(region){}",
        "stddev_pop(weight){} + stddev_pop(id){} + stddev_samp(region){}",
    ),
    "covariances": "corr(id, weight){} + covar_pop(id, weight){} + covar_samp(id, weight){}",
    "regression": "regr_avgx(id, weight){} + regr_avgy(id, weight){} + regr_count(id, weight){}"
    " + regr_intercept(id, weight){} + regr_r2(id, weight){} + regr_slope(id, weight){}"
    " + regr_sxx(id, weight){} + regr_sxy(id, weight){} + regr_syy(id, weight){}",
    "bits": "bit_and(id){} + bit_or(id){} + bit_xor(id){}",
    "booleans": "bool_and(id > 9){} OR bool_or(id < 9){}",
    "edges": "first(id){} + last(id){}",
    "mode": "mode(region){}",
    "skewness": "skewness(weight){}",
    "kurtosis": ("kurtosis(weight){}", "kurtosis_pop(weight){}"),
    "percentile": ("percentile(customer, 0.5){}", "quantile_cont(customer, 0.5){}"),
    "percentiles": (
        "percentile(weight, array(0.1, 0.9)){}[1]",
        "(quantile_cont(weight, [0.1, 0.9]){})[2]",
    ),
    "percentile_approx": ("percentile_approx(weight, 0.9){}", "quantile_cont(weight, 0.9){}"),
    "percentile_disc": ("percentile_disc(weight, 0.9){}", "quantile_disc(weight, 0.9){}"),
    "size of a set": ("size(collect_set(customer){})", "count(DISTINCT customer){}"),
    "size of a list": ("size(collect_list(note){})", "count(note){}"),
    "first of a list": ("collect_list(note){}[0]", "first(note){}"),
    "least of a list": ("sort_array(collect_list(weight){})[0]", "min(weight){}"),
    "member of a set": ("array_contains(collect_set(customer){}, 7)", "bool_or(customer = 7){}"),
    "joined set": (
        "length(concat_ws(',', sort_array(collect_set(status){})))",
        "length(string_agg(DISTINCT status, ','){})",
    ),
    "listagg": "length(listagg(DISTINCT status, ','){})",
    "ewah_bitmap": ("size(ewah_bitmap(region){})", "len(list(DISTINCT region){})"),
    "histogram_numeric": ("histogram_numeric(weight, 5){}[0].y", "quantile_cont(weight, 0.2){}"),
    "ngrams": ("size(ngrams(array(status), 1, 2){})", "mode(status){}"),
    "compute_stats": (
        "compute_stats(customer, 4){}.numdistinctvalues",
        "count(DISTINCT customer){} + min(customer){} + max(customer){} + count(customer){}",
    ),
}
# These run the code of a case above, under other names.
SYNONYMS = """any() any_value() approx_count_distinct() approx_percentile() array_agg()
    context_ngrams() every() median() percentile_cont() some() string_agg() try_avg() try_sum()"""

BY_REGION = "PARTITION BY region ORDER BY id"
FRAMES = {
    "whole": "PARTITION BY region",
    "running": BY_REGION,
    "moving": f"{BY_REGION} ROWS 20 PRECEDING",
    "moving range": "PARTITION BY customer ORDER BY region RANGE 10 PRECEDING",
}
GROUPS = {"few groups": "region", "many groups": "customer"}

WINDOWS: dict[str, Calls] = {
    "ranks": "row_number(){} + rank(){} + dense_rank(){} + percent_rank(){} + cume_dist(){}",
    "ntile": "ntile(7){}",
    "offsets": "lag(weight){} + lead(weight, 3, 0){}",
    "values": "first_value(id){} + last_value(id){} + nth_value(id, 3){}",
    "skipping NULLs": (
        "concat(first_value(status, true){}, last_value(status, true){})",
        "concat(first_value(status IGNORE NULLS){}, last_value(status IGNORE NULLS){})",
    ),
    "many windows": "rank(){} + sum(weight) OVER (PARTITION BY customer)"
    " + median(weight) OVER (PARTITION BY day) + lag(id) OVER (PARTITION BY day ORDER BY id)",
}


def cases(lab: Lab) -> Iterator[Case]:
    def case(name: str, calls: Calls, over: str = "", key: str = "") -> Case:
        hiveql, duckdb = (
            f"SELECT max(v) FROM (SELECT {call.replace('{}', over and f' OVER ({over})')} AS v"
            f" FROM visits {key and f'GROUP BY {key}'}) t"
            for call in ((calls, calls) if isinstance(calls, str) else calls)
        )
        return lab.query(name, hiveql, duckdb, same_output=False)

    # There are many cases, so the table is a tenth of the usual one.
    lab.declare("visits", ORDERS.format(rows=lab.rows // 10))
    for name, calls in AGGREGATES.items():
        for frame, over in FRAMES.items():
            yield case(f"{name}, {frame} frame", calls, over=over)
        for groups, key in GROUPS.items():
            yield case(f"{name}, {groups}", calls, key=key)
    for name, calls in WINDOWS.items():
        yield case(name, calls, over=BY_REGION)
