"""--threads changes no cell of a text, no error and no record."""

import numpy as np

from support import ProgramTest, affine, table

PREDICT = "predict --samples s.csv --queries q.csv "
ROWS = 40_000


class Threads(ProgramTest):
    def setUp(self):
        super().setUp()
        points = np.vstack([[[0, 0], [0, 1], [1, 0], [1, 1]], self.random.random((500, 2))])
        self.save_csv("s.csv", "x,y,z", points, affine(points))
        self.queries = self.random.random((ROWS, 2))
        # Most line ends are inside quotes, where a thread's piece of the file may then begin.
        self.notes = [f"row {i}\n1,2,3\n4,5,6\n" for i in range(ROWS)]
        self.rows = [f'{x!r},{y!r},"{note}"\n'
                     for (x, y), note in zip(self.queries.tolist(), self.notes)]

    def test_text_is_read_and_written_alike_on_any_count(self):
        self.rows[ROWS // 2] += ",,\n# a comment\n"
        self.save("q.csv", "x,y,note\n" + "".join(self.rows))
        for threads, ranks in (1, 1), (2, 1), (5, 1), (2, 3):
            log = self.barynet(PREDICT + f"--threads {threads} --output r.csv", ranks).stderr
            self.assertIn("skipped 1 row of empty cells", log)
            result = table(self.text("r.csv"))
            np.testing.assert_array_equal(np.column_stack([result["x"], result["y"]]), self.queries)
            np.testing.assert_allclose(result["z"], affine(self.queries), rtol=1e-12)
            self.assertTrue(result["note"] == self.notes, f"{threads} threads change the notes")

    def test_the_same_numbers_make_the_same_bytes(self):
        texts = {self.barynet(f"generate --function x1+x2 --count {ROWS} --threads {count}").stdout
                 for count in (1, 2, 5)}
        self.assertEqual([text.count("\n") for text in texts], [ROWS + 1])

    def test_the_first_bad_cell_is_the_one_named(self):
        for row in range(20_001, ROWS, 1000):
            self.rows[row] = f"0.5,bad{row},\n"
        self.save("q.csv", "x,y,note\n" + "".join(self.rows))
        for threads in 1, 2, 5:
            self.refused(PREDICT + f"--threads {threads}", f"line {2 + 4 * 20_001},", "bad20001")

    def test_the_count_is_never_recorded(self):
        self.save("run.ini", "threads = 3\n")
        self.barynet("train --samples s.csv --threads 2 --output m.h5")
        self.barynet("predict --model m.h5 --grid 2 --config run.ini --output r.h5")
        for run in "info m.h5", "info r.h5", "tune --samples s.csv --degree 1 --threads=2":
            self.assertNotIn("threads", self.barynet(run).stdout)
        self.refused("predict --model m.h5 --grid 2 --threads 0", "--threads", "from 1")
