"""`forage sql`, in a working directory apart from the user's home."""


class Sql:
    def __init__(self, forage):
        self.forage = forage
        self.work = forage.folder / "work"
        self.user_home = forage.folder / "user"
        self.home = forage.home
        self.files = forage.home / "fs"
        self.warehouse = forage.warehouse
        self.work.mkdir()
        self.user_home.mkdir()
        forage.env |= {"HOME": str(self.user_home), "HIVE_HOME": "", "HIVE_CONF_DIR": ""}

    def command(self, *arguments, stdin=None, code=None):
        return self.forage.run("sql", *arguments, code=code, input=stdin, cwd=self.work)

    def start(self, *arguments, **options):
        return self.forage.start("sql", *arguments, cwd=self.work, **options)

    def __call__(self, script, *arguments):
        """The output of a script that must succeed."""
        return self.command("-S", *arguments, "-e", script, code=0).stdout

    def lines(self, script):
        return self(script).splitlines()

    def error(self, script):
        """The message of a script that must fail."""
        return self.command("-S", "-e", script, code=1).stderr

    def stored(self):
        """Every file on forage's file system, but for the journal and the locks."""
        return {
            str(path.relative_to(self.files)): path.read_bytes()
            for path in self.files.rglob("*")
            if path.is_file() and not path.is_relative_to(self.warehouse / ".forage")
        }


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path
