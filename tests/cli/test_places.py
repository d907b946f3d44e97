"""Outputs among other users, links, odd paths and other machines."""

import os
import struct
import subprocess
import time
import unittest

import numpy as np

from support import PROGRAM, ProgramTest, affine, table

PREDICT = "predict --samples s.h5 --grid 3x3 --output "
ALICE, BOB, TEAM = 61001, 61002, 61003
ACCESS_LIST = "system.posix_acl_access"


def access_list(reader):
    """As Linux stores it: the owner, one more user, the group, the mask and the others."""
    entries = [(1, 6, -1), (2, 4, reader), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


class Places(ProgramTest):
    def setUp(self):
        super().setUp()
        self.save_plane()

    def test_long_paths_and_colons_on_two_ranks(self):
        folder = self.folder / ("a:" + "b" * 220) / ("c" * 200)
        folder.mkdir(parents=True)
        for io in "ompio", "^ompio":
            on = dict(ranks=2, env=os.environ | {"OMPI_MCA_io": io})
            csv, hdf5 = (folder / f"nfs:{'r' * 240}.{extension}" for extension in ("csv", "h5"))
            self.barynet(PREDICT + str(csv), **on)
            self.barynet(PREDICT + str(hdf5), **on)
            result = table(csv.read_text())
            expected = affine(np.c_[result["x1"], result["x2"]])
            np.testing.assert_allclose(result["value"], expected)
            np.testing.assert_allclose(self.dataset(hdf5, "values")[:, 0], expected)
            self.assertEqual(sorted(folder.iterdir()), [csv, hdf5])

    def test_a_dangling_link_is_followed(self):
        (self.folder / "scratch").mkdir()
        (self.folder / "r.csv").symlink_to("scratch/next.csv")
        (self.folder / "scratch/next.csv").symlink_to("last.csv")
        self.barynet(PREDICT + "r.csv")
        self.assertTrue((self.folder / "r.csv").is_symlink())
        self.assertEqual(len(table(self.text("scratch/last.csv"))["value"]), 9)
        (self.folder / "loop.csv").symlink_to("loop.csv")
        self.refused(PREDICT + "loop.csv", "cannot write loop.csv")

    def test_an_access_list_is_kept(self):
        path = self.folder / "r.h5"
        self.barynet(PREDICT + "r.h5")
        try:
            os.setxattr(path, ACCESS_LIST, access_list(BOB))
        except OSError:
            self.skipTest("this file system has no access control lists")
        self.barynet(PREDICT + "r.h5")
        self.assertEqual(os.getxattr(path, ACCESS_LIST), access_list(BOB))
        os.removexattr(path, ACCESS_LIST)
        os.setxattr(self.folder, "system.posix_acl_default", access_list(ALICE))
        self.barynet(PREDICT + "r.h5")
        self.assertEqual(os.listxattr(path), [])

    def test_another_machines_staging_folder_stays_until_no_job_could_still_be_running(self):
        ended = subprocess.Popen(["true"])
        ended.wait()
        staging = self.folder / f".r.csv.partial-0123456789abcdef-{ended.pid}-AbCdEf"
        self.save(f"{staging.name}/barynet-AbCdEf", "rows")
        for days, stays in (29, True), (31, False):
            os.utime(staging, (time.time() - days * 86400,) * 2)
            self.barynet(PREDICT + "r.csv")
            self.assertEqual(staging.exists(), stays)


@unittest.skipUnless(os.geteuid() == 0, "only root can act as two users")
class SharedFolder(ProgramTest):
    def setUp(self):
        super().setUp()
        self.save_plane()
        self.folder.chmod(0o777)
        self.path = self.folder / "r.csv"
        if subprocess.run(["test", "-x", PROGRAM], user=ALICE, group=ALICE).returncode != 0:
            self.skipTest("other users cannot run this build")
        self.barynet(PREDICT + "r.csv", **self.user(ALICE))

    def user(self, number):
        return dict(user=number, group=number, extra_groups=[TEAM], umask=0o022,
                    env=os.environ | {"HOME": str(self.folder)})

    def assert_rewritten_with_the_same_access(self, **user):
        before = self.path.stat()
        self.barynet(PREDICT.replace("3x3", "2x2") + "r.csv", **user)
        after = self.path.stat()
        self.assertEqual((after.st_uid, after.st_gid, after.st_mode),
                         (before.st_uid, before.st_gid, before.st_mode))
        self.assertEqual(len(table(self.text("r.csv"))["value"]), 4)
        self.assertEqual(self.files(), ["r.csv", "s.h5"])

    def test_a_result_that_we_may_not_write_is_kept(self):
        before = self.text("r.csv")
        for leave in "", " --overwrite":
            self.refused(PREDICT + "r.csv" + leave, "another user", **self.user(BOB))
        self.assertEqual(self.text("r.csv"), before)

    def test_a_result_that_we_may_write_keeps_its_owner_and_group(self):
        os.chown(self.path, ALICE, TEAM)
        self.path.chmod(0o660)
        self.folder.chmod(0o1777)
        for user in {}, self.user(ALICE), self.user(BOB):
            self.barynet(PREDICT + "r.csv", **self.user(ALICE))
            self.assert_rewritten_with_the_same_access(**user)
        # Only a file's owner can stamp it as untouched, so Bob's version may hold edits.
        bobs = self.text("r.csv")
        self.barynet(PREDICT + "r.csv", **self.user(ALICE))
        self.assertEqual(self.text("r.csv.~1~"), bobs)
