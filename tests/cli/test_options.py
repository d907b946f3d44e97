"""The command line, decks and help."""

import re
import shutil
import subprocess
import sys

from support import ROOT, ProgramTest, table

PREDICT = "predict --samples s.h5 --grid 3 "


class CommandLine(ProgramTest):
    def test_mistakes_get_one_message_that_names_the_cause(self):
        self.save_plane()
        for arguments, phrase in [
            ("", "give a command"),
            ("predikt", "did you mean predict?"),
            ("predict --sample s.h5", "did you mean --samples?"),
            (PREDICT + "--out r.csv", "did you mean --output?"),
            (PREDICT + "-output r.csv", "did you mean --output?"),
            (PREDICT + "--count 3", "option of suggest, generate, sweep"),
            (PREDICT + "--output", "needs a value"),
            (PREDICT + "--grid 4", "more than once"),
            (PREDICT + "--inputs x1, x2", "without spaces"),
            (PREDICT + "--queries s.h5", "not both"),
            (PREDICT + "--degree 6", "from 0 to 5"),
            (PREDICT + "--layers 10.000", "whole number"),
            (PREDICT + "--outside far", "project, extrapolate, nan"),
            (PREDICT + "--scale 1,0", "above 0"),
            (PREDICT + "--bounds 1:0", "low to high"),
            (PREDICT + "--write values", "gradients"),
            ("predict --samples s.h5 --grid 3x3x3", "3 axes"),
            ("predict --samples s.h5", "--queries or --grid"),
        ]:
            with self.subTest(arguments):
                self.refused(arguments, phrase)
        self.refused(PREDICT + "--degre 2", "did you mean --degree?", ranks=3)

    def test_each_commands_help_is_one_screen_with_an_example(self):
        names = re.findall(r"^  (\w+) ", self.barynet("--help").stdout, re.MULTILINE)
        self.assertIn("predict", names)
        manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
        for name in [*names, "train --method sigma-pi"]:
            text = self.barynet(name + " --help").stdout
            self.assertLessEqual(len(text.splitlines()), 30)
            self.assertLessEqual(max(map(len, text.splitlines())), 100)
            self.assertIn(f"Example:\n  barynet {name.split()[0]} ", text)
            for option in re.findall(r"^  (--[\w-]+)", text, re.MULTILINE):
                self.assertTrue(re.search(rf"{option}\b", manual), f"docs/ lacks {option}")
        self.assertRegex(self.barynet("--version", 2).stdout, r"^barynet \d+\.\d+\.\d+\n[^b]")

    def test_petsc_options_pass_through_without_spoiling_a_result(self):
        self.save_plane()
        done = self.barynet(PREDICT + "-log_view -tao_max_it 50 --timings")
        self.assertEqual(len(table(done.stdout)["value"]), 9)
        self.assertIn("-tao_max_it 50", done.stderr)
        self.assertRegex(done.stderr, r"min +mean +max")


class Decks(ProgramTest):
    def test_paths_are_relative_to_the_deck_and_the_command_line_wins(self):
        self.save("data/s.csv", "x,z\n0,0\n1,1\n")
        self.save("q.csv", "x\n0.25\n")
        self.save("decks/run.ini", '\ufeffSamples = "..\\data\\s.csv"\r\ngrid = 9\r\n'
                  "[predict]\r\ngrid = 3 ; coarse\r\noutput = r.csv\r\nOverwrite = TRUE\r\n"
                  "[generate]\r\noutput = other.csv\r\n")
        self.save("decks/r.csv", "mine")
        self.save("finer.ini", "grid = 5\nseed = 1\n")
        for more, rows in [("", 3), ("--config finer.ini", 5), ("--grid 2", 2),
                           ("--queries q.csv", 1)]:
            self.barynet("predict --config decks/run.ini " + more)
            self.assertEqual(len(table(self.text("decks/r.csv"))["z"]), rows)

    def test_mistakes_name_the_line(self):
        for text, phrase in [("degre = 2", "did you mean --degree?"), ("degree = two", '"two"'),
                             ("degree =", "needs a value"), ("grid = 4", "twice")]:
            self.save("run.ini", f"grid = 3\n{text}\n")
            self.refused("predict --samples s.h5 --config run.ini", "run.ini, line 2", phrase)
        self.refused("predict --config absent.ini", "absent.ini", ranks=2)

    def test_each_example_deck_runs_as_its_comments_say(self):
        shutil.copytree(ROOT / "input", self.folder / "input")
        for deck in sorted((ROOT / "input").glob("*.ini")):
            with self.subTest(deck.name):
                runs = re.findall(r"^#\s+(barynet(?= .*--config )|jobs/pictures.py) (.*)$",
                                  deck.read_text(), re.MULTILINE)
                self.assertTrue(runs, "a comment must say: barynet COMMAND --config input/NAME.ini")
                for program, arguments in runs:
                    if program == "barynet":
                        self.barynet(arguments)
                    else:
                        subprocess.run([sys.executable, ROOT / program, *arguments.split()],
                                       cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        truth = self.dataset("input/pictures-queries.h5", "values")
        errors = self.dataset("input/pictures-result.h5", "values") - truth
        self.assertLess(errors.std(), 0.4 * (truth - truth.mean(axis=0)).std())
