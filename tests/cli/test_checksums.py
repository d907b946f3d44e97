"""Damage to models and checkpoints. BARYNET_BIT_FLIPS sets how many bits of a model are tried."""

import os
import shutil
import zlib

from support import ProgramTest

BLOCK = 512
FLIPS = int(os.environ.get("BARYNET_BIT_FLIPS", "20"))
TRAIN = "train --samples s.h5 --output m.h5 "


class Checksums(ProgramTest):
    def setUp(self):
        super().setUp()
        self.save_plane(300)
        self.save("rules.csv", "x,class\nu,a\nv,b\n")

    def bytes_of(self, name):
        return (self.folder / name).read_bytes()

    def save_flipped(self, name, whole, bit):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        (self.folder / name).write_bytes(damaged)

    def test_the_first_line_has_the_size_and_the_crc_of_the_rest(self):
        for ranks in 1, 3:
            self.barynet(TRAIN, ranks)
            whole = self.bytes_of("m.h5")
            line = f"barynet model, {len(whole)} bytes, CRC-32 {zlib.crc32(whole[BLOCK:]):08x}\n"
            self.assertEqual(whole[:BLOCK], line.encode().ljust(BLOCK, b"\0"))
            with self.hdf5("m.h5") as file:
                self.assertEqual(file["run"].attrs["format_version"], 2)

    def test_a_model_with_any_bit_changed_is_refused(self):
        for train, queries in [(TRAIN, "--grid 3"),
                               ("train --method sigma-pi --samples rules.csv --output m.h5",
                                "--queries rules.csv")]:
            self.barynet(train)
            whole = self.bytes_of("m.h5")
            # Besides random bits: the first line's, HDF5's signature, and the file's last.
            aimed = [*self.random.integers(0, 8 * whole.index(b"\n"), FLIPS // 4), 0, 8 * BLOCK - 1,
                     8 * BLOCK, 8 * len(whole) - 1]
            for k, bit in enumerate([*aimed, *self.random.integers(0, 8 * len(whole), FLIPS)]):
                with self.subTest(train, bit=bit):
                    self.save_flipped("bad.h5", whole, bit)
                    self.refused(f"predict --model bad.h5 {queries}", "bad.h5", "damaged")
                    if k % 5 == 0:
                        self.refused("info bad.h5", "bad.h5", "damaged")
            self.refused(f"predict --model bad.h5 {queries}", "checksum", ranks=3)

    def test_a_model_that_is_cut_short_or_stripped_of_its_checksum_is_refused(self):
        self.barynet(TRAIN)
        whole = self.bytes_of("m.h5")
        for size in 100, len(whole) - 1:
            (self.folder / "bad.h5").write_bytes(whole[:size])
            self.refused("predict --model bad.h5 --grid 3", "truncated", ranks=2)
        (self.folder / "bad.h5").write_bytes(whole[BLOCK:])
        self.refused("predict --model bad.h5 --grid 3", "lost its checksum")

    def test_an_edited_model_is_not_replaced_but_a_copy_is(self):
        self.barynet(TRAIN.replace("m.h5", "first.h5"))
        shutil.copy(self.folder / "first.h5", self.folder / "m.h5")
        self.barynet(TRAIN + "--degree 2")
        with self.hdf5("m.h5", "a") as file:
            file.attrs["note"] = "mine"
        self.refused(TRAIN, "--overwrite")

    def test_a_damaged_checkpoint_is_not_resumed(self):
        train = TRAIN + "--channels 20 --checkpoint c "
        self.barynet(train + "-tao_max_it 0", status=3)
        whole = self.bytes_of("c")
        for bit in 0, *self.random.integers(0, 8 * len(whole), 8):
            self.save_flipped("c", whole, bit)
            self.refused(train, "c is ", "--overwrite")
        self.assertIn("starting afresh", self.barynet(train + "--overwrite", 2).stderr)
