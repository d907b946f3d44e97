"""Disks that lose bytes, and what a crash of the machine could leave."""

import shutil
from pathlib import Path

from support import ProgramTest, preloading

PREDICT = "predict --samples s.h5 --grid 60x60 --output "
TRAIN = "train --samples s.h5 --output m.h5 "
SIGMA_PI = "train --method sigma-pi --samples rules.csv --output p.h5"


def disk(**variables):
    return dict(env=preloading("failing_disk", **variables))


class DiskFaults(ProgramTest):
    def setUp(self):
        super().setUp()
        self.save_plane(400)
        self.save("rules.csv", "x,class\nu,a\nv,b\n")

    def contents(self):
        return {name: (self.folder / name).read_bytes() for name in self.files()}

    def assert_fails_and_changes_nothing(self, arguments, ranks, **variables):
        before = self.contents()
        with self.subTest(arguments, ranks=ranks, **variables):
            self.refused(arguments, "cannot write", ranks=ranks, status=1, **disk(**variables))
            self.assertEqual(self.contents(), before)

    def test_a_quota_that_shows_only_at_close_leaves_the_old_output(self):
        for run in PREDICT + "r.csv", PREDICT + "r.h5 --write weights,xdmf", TRAIN:
            self.barynet(run)
            for ranks, rank in (2, "1"), (3, "0"), (1, "0"):
                self.assert_fails_and_changes_nothing(run, ranks, DISK_FAULT="quota",
                                                      DISK_FAULT_RANK=rank)
            for ranks in 1, 2:
                self.assert_fails_and_changes_nothing(run, ranks, DISK_FAULT="close",
                                                      DISK_FAULT_RANK=str(ranks - 1))

    def test_the_same_under_romio(self):
        for name in "r.csv", "r.h5":
            self.barynet(PREDICT + name)
            self.assert_fails_and_changes_nothing(PREDICT + name, 2, DISK_FAULT="quota",
                                                  DISK_FAULT_RANK="1", OMPI_MCA_io="^ompio")

    def test_a_model_or_checkpoint_that_cannot_be_synced_replaces_nothing(self):
        checkpointed = TRAIN + "--channels 20 --checkpoint c --checkpoint-seconds 0 "
        self.barynet(checkpointed + "-tao_max_it 0", status=3)
        self.assertIn("c", self.files())
        self.assert_fails_and_changes_nothing(checkpointed + "-tao_max_it 0", 1, DISK_FAULT="fsync")
        for run in TRAIN, SIGMA_PI:
            self.barynet(run)
            self.assert_fails_and_changes_nothing(run, 1, DISK_FAULT="fsync")
        self.assert_fails_and_changes_nothing(TRAIN, 2, DISK_FAULT="fsync", DISK_FAULT_RANK="1")

    def test_models_and_checkpoints_are_synced_then_renamed_then_their_folder_is_synced(self):
        log = self.folder / "logs" / "calls"
        for run, ranks, names in [
                (TRAIN + "--channels 20 --checkpoint c --checkpoint-seconds 0", 1, {"c", "m.h5"}),
                (TRAIN, 2, {"m.h5"}), (SIGMA_PI, 1, {"p.h5"})]:
            log.parent.mkdir()
            self.barynet(run, ranks, **disk(DISK_LOG=str(log)))
            calls = [line for line in log.read_text().splitlines() if str(self.folder) in line]
            shutil.rmtree(log.parent)
            renamed = {k: Path(call).name for k, call in enumerate(calls) if call[:6] == "rename"}
            self.assertEqual(set(renamed.values()), names)
            for k, name in renamed.items():
                self.assertRegex(calls[k - 1], rf"^fsync .*/\.{name}\.partial-.*/barynet-\w+$")
                self.assertEqual(calls[k + 1], f"fsync {self.folder}")

    def test_one_rank_does_not_wait_for_the_disk_to_take_a_result(self):
        for name in "r.csv", "r.h5":
            self.barynet(PREDICT + name, **disk(DISK_FAULT="fsync"))
