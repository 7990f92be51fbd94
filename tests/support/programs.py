"""Small programs with build ids of their own, and recordings that name those ids."""

from support.peers import output
from support.recording import PAGES, Recording, build_id, functions
from support.runs import write


class Compiled:
    """It has the global functions `main` and `shown` and the static one `hidden`, and is never run."""

    def __init__(self, path, salt, *flags):
        source = f"""static int hidden(int n) {{ return n * {salt}; }}
            int shown(int n) {{ return hidden(n) + 1; }}
            int main(int n) {{ return shown(n); }}"""
        path.parent.mkdir(parents=True, exist_ok=True)
        words = ["-nostdlib", "-pie", "-fPIE", "-Wl,--build-id,-e,main,-z,noseparate-code,-z,norelro", "-xc", "-"]
        output("cc", *flags, *words, "-o", path, input=source)
        self.path, self.name, self.content = path, path.name, path.read_bytes()
        self.build_id = build_id(path)
        self.functions = functions.__wrapped__(path)

    def copy(self, path, *objcopy_options):
        write(path, self.content)
        if objcopy_options:
            output("objcopy", *objcopy_options, path)
        return path

    def record(self, path, period=1, **samples):
        """By default 3 samples in `hidden`, 2 in `shown` and 1 in `main`. Another period makes another file."""
        recording = Recording()
        recording.map(1, 1, PAGES, f"/opt/bench/{self.name}", known_by=self.build_id)
        for name, count in (samples or WHOLE).items():
            for _ in range(count):
                recording.sample(1, 2, PAGES + self.functions[name][0], period)
        return recording.write(path)


WHOLE = {"hidden": 3, "shown": 2, "main": 1}


def night_of(folder, programs, period=1, binaries=True):
    """A test for each program, named after it."""
    for program in programs:
        program.record(folder / f"{program.name}.perf_data", period)
        if binaries:
            program.copy(folder / program.name)
    return folder
