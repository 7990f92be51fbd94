"""Optimised programs with inlined calls, for three machines, and what addr2line says of each instruction."""

import re

from support.peers import output, tool
from support.recording import CALLCHAIN, Recording, build_id, functions

BASE = 0x100000
PERIOD = 250_000
TRIPLES = {"x86_64": "x86_64-linux-gnu", "aarch64": "aarch64-linux-gnu", "armv7": "arm-linux-gnueabihf"}

HEADER = """static inline __attribute__((always_inline)) unsigned mix(unsigned h, unsigned c)
{
    h = h * 33 ^ c;
    return h + (h >> 7);
}
"""
SOURCE = """#include "mix.h"
#ifndef HASH
#define HASH inline __attribute__((always_inline))
#endif
volatile unsigned table[256];
static HASH unsigned hash(const char *text, int length)
{
    unsigned h = 5381;
    for (int i = 0; i < length; i++)
        h = mix(h, text[i]);
    return h;
}
__attribute__((noinline)) unsigned intern(const char *text, int length)
{
    unsigned h = hash(text, length), found = 0;
    for (unsigned i = 0; i < table[0]; i++) /* outer */
        for (unsigned j = 0; j < table[1]; j++) /* inner */
            found += table[(h + i * j) & 255];
    return found;
}
__attribute__((noinline)) unsigned interpret(const unsigned char *code)
{
    for (unsigned value = table[2];;) {
        switch (*code++) {
        case 0: return value;
        case 1: value += table[3]; break;
        case 2: value = mix(value, table[4]); break;
        case 3: table[5] = value; break;
        case 4: value ^= table[6] << 3; break;
        case 5: while (table[7]) value *= table[8]; break; /* handler */
        case 6: value -= table[9] >> 2; break;
        case 7: table[value & 255] = 7; break;
        }
    }
}
"""
OTHERS = [f"other{number}" for number in range(6)]
MAIN = "extern volatile unsigned table[256];\nunsigned intern(const char *, int), interpret(const unsigned char *);\n"
MAIN += "".join(f"__attribute__((noinline)) void {name}(void) {{ table[{i}]++; }}\n" for i, name in enumerate(OTHERS))
MAIN += f"""int main(int count, char **words)
{{
    {" ".join(f"{name}();" for name in OTHERS)}
    return intern(words[1], count) + interpret((void *)words[2]);
}}
"""
CALLED = "-DHASH=__attribute__((noinline))"


def line_of(text, source=SOURCE):
    return source[: source.index(text)].count("\n") + 1


class Optimised:
    """It is never run."""

    def __init__(self, folder, *flags, compiler="gcc", machine=None, source=SOURCE, main=MAIN):
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in {"mix.h": HEADER, "string.c": source, "main.c": main}.items():
            (folder / name).write_text(text)
        triple = TRIPLES.get(machine)
        command = [tool(f"{triple}-gcc" if triple else "gcc")]
        if compiler == "clang":
            command = [tool("clang"), "-fuse-ld=lld", "-fno-unroll-loops", "-fno-vectorize"]
            command += [f"--target={triple}"] if triple else []
        self.folder, self.path = folder, folder / "app"
        words = ["-O2", "-g", "-nostdlib", "-fPIE", "-pie", "-Wl,--build-id,-e,main,--export-dynamic", *flags]
        output(*command, *words, "string.c", "main.c", "-o", "app", cwd=folder)
        self.functions = {name: (start & ~1, size) for name, (start, size) in functions.__wrapped__(self.path).items()}
        self.objdump = tool(f"{triple}-objdump" if triple else "objdump")

    def instructions(self, function):
        start, size = self.functions[function]
        bounds = [f"--start-address={start}", f"--stop-address={start + size}"]
        listing = output(self.objdump, "-d", "--no-show-raw-insn", *bounds, self.path)
        return [int(address, 16) for address in re.findall(r"^ *([0-9a-f]+):\t[^.]", listing, re.M)]

    def frames(self, function):
        """For each instruction, its functions with their FILE:LINE, innermost first."""
        # Binutils 2.40 misses some of clang's inlined calls, and names the wrong file in gcc's LTO builds.
        text = output(tool("llvm-addr2line"), "-aifs", "-e", self.path, *map(hex, self.instructions(function)))
        chunks = [chunk.splitlines() for chunk in re.split(r"^0x", text, flags=re.M)[1:]]
        return {
            int(address, 16): list(zip(rest[::2], (place.split()[0] for place in rest[1::2]), strict=True))
            for address, *rest in chunks
        }

    def addresses(self, function, inside=None, line=None):
        """Those of a symbol's instructions that are directly in that function, or at that line of string.c."""
        return [
            address
            for address, [(name, place), *_] in self.frames(function).items()
            if name == inside or place == f"string.c:{line}"
        ]

    def address(self, function, inside=None, line=None):
        return self.addresses(function, inside, line)[0]

    def rename(self, **names):
        output("objcopy", *(f"--redefine-sym={old}={new}" for old, new in names.items()), self.path)

    def file_offset(self, address):
        for offset, start, size in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", self.segments):
            if 0 <= address - int(start, 16) < int(size, 16):
                return address - int(start, 16) + int(offset, 16)
        raise LookupError(address)

    def add_samples(self, recording, samples, others=0, callers=(), pid=1):
        """So many samples at each address, and `others` in each of OTHERS."""
        self.segments = output("readelf", "-lW", self.path)
        recording.map(pid, 1, BASE, str(self.path), size=BASE, known_by=build_id(self.path))
        for address, count in ({self.functions[name][0]: others for name in OTHERS} | samples).items():
            place = BASE + self.file_offset(address)
            for _ in range(count):
                recording.sample(pid, 2, place, PERIOD, callers=[BASE + self.file_offset(caller) for caller in callers])

    def record(self, samples, others=0, name="app.perf_data", callers=()):
        recording = Recording(more_fields=CALLCHAIN if callers else 0)
        self.add_samples(recording, samples, others, callers)
        return recording.write(self.folder / name)


class Steps(Optimised):
    """`intern` has a loop or a lambda for each letter of the plan. A capital is its small letter's, rewritten.

    A space is an empty line, and brackets are a loop around others.
    """

    BODIES = {
        "a": "h = h * 31 + table[i & 255];",
        "b": "h = h % (table[i & 255] + 99991) * 77777;",
        "B": "h = h % (table[i & 255] + 99991) * 77777 + table[h & 7] / (h | 1) + (h >> 3);",
        "c": "h = h * 33 + (table[i & 255] ^ (h >> 5));",
        "x": "h = h / (table[i & 255] + 3) * 77777;",
        "y": "h = h * 37 + table[i & 127];",
        "z": "if (table[i & 3] > h) table[9] = i << 2;",
    }
    COUNTS = {step: count for count, step in enumerate("abcxyz", 1)}

    def __init__(self, folder, plan, *flags, compiler="gcc", as_lambdas=False):
        text = [
            "volatile unsigned table[256];",
            "unsigned interpret(const unsigned char *code) { return *code; }",
            "__attribute__((noinline)) unsigned intern(const char *text, int n)",
            "{",
            "    unsigned h = *text;",
        ]
        self.lines, indent = {}, "    "
        for step in plan:
            if step not in self.BODIES:
                text.append({" ": "", "(": "    for (unsigned j = 0; j < table[1]; j++) {", ")": "    }"}[step])
                indent = "    " * (1 + (step == "("))
                continue
            head = "h = [](unsigned h, int i) {" if as_lambdas else "for (int i = 0; i < n; i++)"
            text += [indent + head, f"{indent}    {self.BODIES[step]}"]
            self.lines[step.lower()] = len(text)
            text += [f"{indent}    return h; }}(h, n);"] * as_lambdas
        source, main = "\n".join([*text, "    return h;", "}\n"]), MAIN
        if as_lambdas:
            flags += ("-xc++", "-fno-exceptions")
            source, main = (
                f'extern "C" {{ {each} }}' for each in (source, MAIN.replace("(void *)", "(unsigned char *)"))
            )
        super().__init__(folder, *flags, compiler=compiler, source=source, main=main)
        self.sampled = {step: self.addresses("intern", line=line)[-1] for step, line in self.lines.items()}

    def samples(self):
        """Each step has a count of its own, by which it is known in any row."""
        return {address: self.COUNTS[step] for step, address in self.sampled.items()}

    @classmethod
    def pairs(cls, *builds):
        """The counts that each step has in the two builds."""
        counts = {tuple(count * (step in built.lines) for built in builds) for step, count in cls.COUNTS.items()}
        return counts - {(0, 0)}
