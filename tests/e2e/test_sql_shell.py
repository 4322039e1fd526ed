"""The shell, on a pseudo-terminal."""

import os
import pty
import select
import signal
from contextlib import contextmanager

PROMPT = "forage (default)> "


class Shell:
    def __init__(self, process, terminal):
        self.process = process
        self.terminal = terminal
        self.unread = b""

    def expect(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.terminal], [], [], 60)[0], (text, self.unread)
            self.unread += os.read(self.terminal, 65536)
        self.unread = self.unread.partition(text.encode())[2]

    def type(self, keys, *answers):
        os.write(self.terminal, keys.encode())
        for answer in answers:
            self.expect(answer)


@contextmanager
def open_shell(sql):
    ours, theirs = pty.openpty()
    with sql.start(env={"TERM": "xterm"}, preexec_fn=lambda: os.login_tty(theirs)) as process:
        os.close(theirs)
        try:
            shell = Shell(process, ours)
            shell.expect(PROMPT)
            yield shell
        finally:
            process.kill()
            os.close(ours)


def test_statements_span_lines_and_errors_do_not_end_it(sql):
    with open_shell(sql) as shell:
        shell.type("select '上海;' as city,\n", "  > ")
        shell.type("\t40 + 2 as n;\n", "| 上海; | 42 |", "1 row", PROMPT)
        shell.type("selct 1;\n", "did you mean", PROMPT)
        shell.type("create database d; use d;\n", "forage (d)> ")
        shell.type("\x04")
        assert shell.process.wait(60) == 0


def test_tab_completes_keywords_functions_tables_and_columns(sql):
    sql("create table provinces as select 'hubei' as province_name, 1 as province_id")
    with open_shell(sql) as shell:
        shell.type("SEL\t", "ECT")
        shell.type("  from provi\t", "nces")
        shell.type(" where province_\t", "province_id  province_name")
        shell.type("n\t", "ame")
        shell.type(" is not null;\x01" + "\x06" * 7 + "initc\t", "ap")
        shell.type("('ab')\n", "| Ab")


def test_history_lasts_and_holds_no_secret(sql):
    with open_shell(sql) as shell:
        shell.type("select 6 * 7;\n", "42", PROMPT)
        shell.type("set db.password=hunter2; select 1;\n", "1 row", PROMPT)
        shell.type("quit\n")
        assert shell.process.wait(60) == 0
    assert "hunter2" not in (sql.home / "sql_history").read_text()
    with open_shell(sql) as shell:
        shell.type("\x1b[A", "quit")
        shell.type("\x1b[A\n", "42")


def test_ctrl_c_cancels_only_the_line_or_the_statement(sql):
    sql("create table n as select posexplode(split(space(9999), ' ')) as (i, b)")
    with open_shell(sql) as shell:
        shell.type("drop table n\n", "  > ")
        shell.type("\x03", PROMPT)
        endless = "select max(a.i + b.i * c.i) as i, '' from n a, n b, n c"
        shell.type(f"select 'go'; insert overwrite table n {endless};\n", "1 row")
        shell.type("\x03", "Interrupted", PROMPT)
        shell.type("select count(*) from n;\n", "10000", PROMPT)
        shell.process.send_signal(signal.SIGTERM)
        assert shell.process.wait(60) == 1
