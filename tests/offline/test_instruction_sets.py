"""Recent instructions are disassembled by every LLVM that knows them."""

import json
import random
import struct

import pytest

from support.big_programs import Giant
from support.peers import output, tool
from support.program import Program

LIBRARIES = {
    version: f"libLLVM-{version}.so.1" if version < 18 else f"libLLVM.so.{version}.1" for version in range(14, 31)
}
# The encoding, its mnemonic, and the first LLVM that knows it.
RECENT = {
    "aarch64": [
        (0x19010440, "cpyfp", 14),
        (0x19C20420, "setp", 14),
        (0x54000010, "bc.eq", 14),
        (0xF83FD020, "ld64b", 14),
        (0x80810000, "fmopa", 14),
        (0xCE628C20, "rax1", 14),
        (0xDAC02020, "abs", 16),
        (0xDAC01820, "ctz", 16),
        (0x19218040, "swpp", 16),
        (0xC1A01C00, "fadd", 16),
    ],
    "thumb": [(0xF082FAC1, "crc32b", 14), (0x0FAFE8D1, "lda", 14), (0x0A81FE80, "vmaxnm.f32", 14)],
}


@pytest.fixture(scope="module")
def installed():
    listed = output(tool("ldconfig", "/sbin/ldconfig"), "-p").split()
    return [version for version, name in LIBRARIES.items() if name in listed] or pytest.skip("LLVM is not installed")


def assert_reads(program, version, kind, folder):
    giant = Giant.build(folder, kind, [struct.pack("<I", word) for word, _, _ in RECENT[kind]], {0: 1})
    done = program.run("annotate", "--json", giant.recording)
    texts = [row["after"]["text"] for row in json.loads(done.stdout)["rows"]]
    wanted = [mnemonic if version >= since else ".word" for _, mnemonic, since in RECENT[kind]]
    assert [text.split()[0] for text in texts] == wanted
    assert "feature" not in done.stderr


@pytest.mark.parametrize("kind", RECENT)
def test_each_llvm_reads_what_it_knows_without_complaint(installed, tmp_path, kind):
    for version in installed:
        assert_reads(Program(PERFLEDGER_LLVM=LIBRARIES[version]), version, kind, tmp_path)


def test_the_newest_llvm_is_used(offline, installed, tmp_path):
    assert_reads(offline, max(installed), "aarch64", tmp_path)


@pytest.mark.parametrize("kind", ["x86-64", "aarch64", "thumb"])
def test_any_bytes_read_as_in_the_whole_newest_library(offline, installed, tmp_path, kind):
    """Where the build has linked LLVM's disassemblers alone, those are used by default."""
    chance = random.Random(1)
    giant = Giant.build(tmp_path, kind, [chance.randbytes(4) for _ in range(3000)], {0: 1})
    whole = Program(PERFLEDGER_LLVM=LIBRARIES[max(installed)]).json("annotate", giant.recording)
    assert len(whole["rows"]) > 2000
    assert offline.json("annotate", giant.recording) == whole
