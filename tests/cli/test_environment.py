"""What launchers, profilers and PETSc's own settings do to a run."""

import os

import numpy as np

from support import ProgramTest, preloading

PREDICT = "predict --samples s.h5 --grid 3x3 "
FIT = PREDICT + "--channels 10 "


def having(**variables):
    return dict(env=os.environ | variables)


class Environment(ProgramTest):
    def setUp(self):
        super().setUp()
        self.save_plane()

    def test_unconnected_copies_are_refused(self):
        for count in "SLURM_STEP_NUM_TASKS", "PMI_SIZE":
            self.refused(PREDICT + "--output r.h5", "8 copies", "--mpi", **having(**{count: "8"}))
        self.assertEqual(self.files(), ["s.h5"])

    def test_one_task_an_interactive_shell_and_mpirun_within_a_step_are_not(self):
        self.barynet(PREDICT, **having(SLURM_STEP_NUM_TASKS="1", SLURM_NTASKS="8"))
        self.barynet(PREDICT, **having(SLURM_STEP_NUM_TASKS="8", SLURM_PTY_PORT="1"))
        self.barynet(PREDICT, 2, **having(SLURM_STEP_NUM_TASKS="8"))

    def test_solver_options_from_every_source_are_recorded(self):
        self.save(".petscrc", "-tao_gatol 0.01\n-tao_max_it 7\n")
        self.save("run.ini", "-tao_monitor\n")
        done = self.barynet(FIT + "--config run.ini -tao_max_it 90 --output r.h5", 2,
                            **having(PETSC_OPTIONS="-tao_type lmvm"))
        self.assertIn("0 TAO,", done.stdout)
        self.assertIn("PETSc's environment or files: -tao_gatol 0.01 -tao_type lmvm\n", done.stderr)
        with self.hdf5("r.h5") as file:
            self.assertEqual(file["run"].attrs["petsc_options"],
                             "-tao_gatol 0.01 -tao_max_it 90 -tao_monitor -tao_type lmvm")

        (self.folder / ".petscrc").unlink()
        self.save("again.ini", self.barynet("info r.h5").stdout)
        self.barynet("predict --config again.ini --output again.h5", 2)
        self.barynet(FIT + "--output plain.h5", 2)
        values = self.dataset("r.h5", "values")
        np.testing.assert_array_equal(self.dataset("again.h5", "values"), values)
        self.assertGreater(np.abs(self.dataset("plain.h5", "values") - values).max(), 1e-6)

    def test_a_preloaded_profiler_sees_the_calls_that_the_program_meters(self):
        done = self.barynet(PREDICT + "--output r.h5", 2, env=preloading("profiler"))
        self.assertRegex(done.stderr, r"profiler: 1 starts, [1-9]\d+ reductions")
        self.assertGreater(self.dataset("r.h5", "run/rounds").min(), 10)

    def test_a_lone_run_loads_petsc_only_if_it_has_a_use_for_it(self):
        def loads_petsc(arguments, **variables):
            done = self.barynet(arguments + "--output r.h5 --overwrite",
                                **having(LD_DEBUG="files", HOME=str(self.folder), **variables))
            return "libpetsc" in done.stderr

        self.assertFalse(loads_petsc(PREDICT))
        values = self.dataset("r.h5", "values")
        self.assertTrue(loads_petsc(PREDICT + "-tao_max_it 5 "))
        np.testing.assert_array_equal(self.dataset("r.h5", "values"), values)
        self.assertTrue(loads_petsc(FIT))
        self.assertTrue(loads_petsc(PREDICT, PETSC_OPTIONS="-tao_max_it 5"))
        self.save("petscrc", "-tao_max_it 7\n")
        self.assertTrue(loads_petsc(PREDICT))
        with self.hdf5("r.h5") as file:
            self.assertEqual(file["run"].attrs["petsc_options"], "-tao_max_it 7")
