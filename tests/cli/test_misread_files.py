"""Files that could pass for something else: each is read right, or refused with its cause."""

import gzip
import subprocess
import sys

import h5py
import netCDF4
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from support import ProgramTest, command, table

# z = 100 + 10 x + 20 y, which is 112.5 at the query.
SQUARE = "x,y,z\n0,0,100\n1,0,110\n0,1,120\n1,1,130\n"
X, Y, Z = np.array([[0., 1, 0, 1], [0, 0, 1, 1], [100, 110, 120, 130]])


class ReadingTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.save("q.csv", "x,y\n0.25,0.5\n")

    def assert_reads(self, samples, ranks=1, queries="q.csv", expected=(112.5,)):
        done = self.barynet(f"predict --samples {samples} --queries {queries} --output r.h5", ranks)
        assert_allclose(self.dataset("r.h5", "values")[:, 0], expected)
        return done

    def assert_refused(self, samples, *phrases, ranks=1):
        self.refused(f"predict --samples {samples} --queries q.csv", *phrases, ranks=ranks)

    def save_bytes(self, name, content):
        (self.folder / name).write_bytes(content)


class Hdf5(ReadingTest):
    def setUp(self):
        super().setUp()
        self.points = np.c_[np.r_[X, .25, .3], np.r_[Y, .5, .5]]

    def test_unwritten_parts_are_missing_or_refused(self):
        for storage, phrase in [(dict(chunks=(2,)), "1 of its 3 chunks were never written"),
                                (dict(chunks=(2,), compression="gzip", fillvalue=0), "1 of its 3"),
                                (dict(chunks=(2,), fillvalue=np.nan), None),
                                (dict(fillvalue=-1), None)]:
            with self.hdf5("s.h5", "w") as file:
                file["points"] = self.points
                file.create_dataset("values", (6,), "f8", **storage)[:4] = Z
            if phrase:
                self.assert_refused("s.h5", "/values", phrase)
            else:
                self.assert_reads("s.h5")
        with self.hdf5("s.h5", "w") as file:
            file["points"] = self.points
            file.create_dataset("values", (6,), "f8")
        self.assert_refused("s.h5", "/values", "never written", ranks=3)

    def test_virtual_datasets(self):
        def save_whole(*halves):
            layout = h5py.VirtualLayout((4,), "f8")
            for k in halves:
                layout[2 * k:2 * k + 2] = h5py.VirtualSource(f"half{k}.h5", "z", (2,))
            with self.hdf5("run/s.h5", "w") as file:
                file["points"] = self.points[:4]
                file.create_virtual_dataset("values", layout)

        (self.folder / "run").mkdir()
        self.save_hdf5("run/half0.h5", z=Z[:2])
        save_whole(0)
        self.assert_refused("run/s.h5", "leave a gap")
        save_whole(0, 1)
        self.assert_refused("run/s.h5", "half1.h5:z is missing")
        with self.hdf5("run/half1.h5", "w") as file:
            file.create_dataset("z", (2,), "f8")
        self.assert_refused("run/s.h5", "half1.h5:z", "never written")
        self.save_hdf5("run/half1.h5", z=Z[2:])
        self.assert_reads("run/s.h5", 3)

    def test_a_file_that_is_still_being_written(self):
        self.save_hdf5("s.h5", points=self.points[:4], values=Z)
        writer = "import h5py; file = h5py.File('s.h5', 'a'); print(flush=True); input()"
        with subprocess.Popen([sys.executable, "-c", writer], cwd=self.folder,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            self.assert_refused("s.h5", "still being written")
            process.communicate(b"\n")
        self.assert_reads("s.h5")

    def test_cf_attributes(self):
        self.save_hdf5("s.h5", points=self.points, values=np.array([0, 20, 40, 60, -7, 99], "i2"))
        with self.hdf5("s.h5", "a") as file:
            file["values"].attrs.update(scale_factor=.5, add_offset=100, valid_max=70,
                                        _FillValue=-7)
        self.assert_reads("s.h5")

    def test_names_of_fixed_length(self):
        self.save_hdf5("s.h5", points=self.points[:4], values=Z)
        with self.hdf5("s.h5", "a") as file:
            file["points"].attrs["columns"] = np.array(["east  ", "n"], "S")
        self.save("q.csv", "n,east\n0.5,0.25\n")
        self.assert_reads("s.h5")
        self.save("q.csv", "n,e\n0.5,0.25\n")
        self.assert_refused("s.h5", '"n" in another place')

    def test_matlab_reverses_the_axes(self):
        for datasets in (dict(x=X[None], y=Y[None], z=Z[:, None], title=np.full((4, 1), 97, "u2")),
                         dict(points=[X, Y], values=Z[None])):
            with h5py.File(self.folder / "s.mat", "w", userblock_size=512) as file:
                for name, data in datasets.items():
                    file[name] = data
                    file[name].attrs["MATLAB_class"] = np.bytes_(
                        "char" if name == "title" else "double")
            with open(self.folder / "s.mat", "r+b") as file:
                file.write(b"MATLAB 7.3 MAT-file")
            self.assertNotIn("title", self.assert_reads("s.mat", 3).stderr)

    def test_pandas_tables_are_refused_by_name(self):
        self.save_hdf5("s.h5", **{"df/axis1": np.arange(4), "df/block0_values": np.c_[X, Y, Z],
                                  "df/block1_values": np.ones((4, 1))})
        with self.hdf5("s.h5", "a") as file:
            file["df"].attrs["pandas_type"] = np.bytes_("frame")
        for location in "s.h5", "s.h5:/df":
            self.assert_refused(location, "pandas table in /df", "to_csv")

    def test_a_netcdf_dimension_is_no_dataset(self):
        with netCDF4.Dataset(self.folder / "s.h5", "w") as file:
            file.createDimension("points", 4)
            for name, column in zip("xyz", (X, Y, Z)):
                file.createVariable(name, "f8", "points")[:] = column
        with self.hdf5("s.h5", "a") as file:
            del file.attrs["_NCProperties"]
        self.assert_reads("s.h5")


class Dates(ReadingTest):
    def setUp(self):
        super().setUp()
        hours, depth = np.mgrid[0:96:12, 0:20:10].reshape(2, -1)
        self.frame = pd.DataFrame({"when": pd.Timestamp("2023-12-30") + pd.to_timedelta(hours, "h"),
                                   "depth": depth, "z": hours + depth})
        self.frame.to_csv(self.folder / "s.csv", index=False)

    def test_an_input_if_both_files_have_it(self):
        dates = ["2023-12-30T03:30", "2024-01-01", "2023-12-31T02:00:00+02:00"]
        self.save("q.csv", "depth,when\n" + "".join(f"5,{date}\n" for date in dates))
        self.barynet("train --samples s.csv --inputs when,depth --output m.h5")
        for source, ranks in ("--samples s.csv", 1), ("--samples s.csv", 3), ("--model m.h5", 1):
            result = table(self.barynet(f"predict {source} --queries q.csv", ranks).stdout)
            assert_allclose(result["z"], [8.5, 53, 29])
            self.assertEqual(result["when"], dates)

    def test_without_headers(self):
        self.frame.to_csv(self.folder / "s.csv", index=False, header=False)
        self.save("q.csv", "2024-01-01,5\n")
        self.assert_reads("s.csv", expected=[53])

    def test_otherwise_neither_input_nor_target(self):
        self.frame[["depth", "z", "when"]].to_csv(self.folder / "s.csv", index=False)
        self.save("q.csv", "depth\n5\n")
        log = self.assert_reads("s.csv", expected=[47]).stderr
        self.assertRegex(log, "targets z\ndates are inputs only if .*: when")

    def test_numbers_beside_dates_are_seconds(self):
        self.save("q.csv", f"when,depth\n{pd.Timestamp('2024-01-01').timestamp()},5\n")
        self.assert_reads("s.csv", expected=[53])
        self.save("q.csv", "when,depth\n45292,5\n")
        self.assert_refused("s.csv", '"when" is a date in s.csv', "plain number", ranks=3)

    def test_other_spellings_are_refused_or_named(self):
        self.save("q.csv", "when,depth\n01/02/2024,5\n")
        self.assert_refused("s.csv", '"01/02/2024" is not')
        self.frame.to_csv(self.folder / "s.csv", index=False, date_format="%d/%m/%Y")
        log = self.assert_reads("s.csv", expected=[47]).stderr
        self.assertIn("in both files, but neither an input nor a target: when", log)


class Text(ReadingTest):
    def test_codes_for_no_data(self):
        self.save("s.csv", SQUARE.replace("1,1,130", "1,1,130\n0.25,0.5,-9.999e3"))
        self.assert_refused("s.csv", "line 6", "--missing -9999", ranks=3)
        self.assert_reads("s.csv --missing 1e20,-9999", 3)
        self.assert_reads("s.csv --missing none", expected=[-9999])
        self.save("s.csv", SQUARE + "0.25,0.5,-9999\n2,2,-1000\n")
        self.assert_reads("s.csv", 3, expected=[-9999])

    def test_points_that_may_part_thousands(self):
        self.save("s.csv", "x;y;z\n0;0;900\n1;0;1.000\n0;1;1.100\n1;1;1.200\n")
        self.assert_refused("s.csv", "line 3", "--decimal", ranks=3)
        self.assert_reads("s.csv --decimal ,", expected=[1025])
        self.save("s.csv", "x;y;z\n0;0;1\n1;0;1.100\n0;1;1.200\n1;1;1.300\n")
        self.assert_reads("s.csv --decimal point", expected=[1.125])
        self.save("s.csv", self.text("s.csv") + "0.5;1;1.250\n")
        self.assert_reads("s.csv", 3, expected=[1.125])
        self.assert_refused("s.csv --decimal comma", '"0.5" has another decimal mark')

    def test_queries_beside_decimal_commas_may_have_thousands_too(self):
        self.save("s.csv", "x;z\n0;0,5\n2.000;2.000,5\n")
        self.save("q.csv", "x\n1.120\n")
        run = "predict --samples s.csv --queries q.csv --decimal "
        self.refused(run + "comma", "q.csv, line 2", "--decimal /comma")
        for marks, expected in ("comma/comma", 1120.5), ("comma/point", 1.62):
            self.assertAlmostEqual(table(self.barynet(run + marks).stdout)["z"][0], expected)

    def test_overrides_for_each_file(self):
        self.save("s.txt", "run:7:8\n1:2:3\n" + SQUARE.replace(",", ":"))
        self.assert_reads("s.txt --delimiter colon --header-line 3", 3)
        self.save("q.txt", "0,25\t0,5\n")
        self.assert_reads("s.txt --delimiter :/tab --header-line 3/0 --decimal /,", queries="q.txt")
        self.save("s.txt", "# x y z\n# from run 7\n" + SQUARE[6:].replace(",", ";"))
        self.save("run.ini", "header-line = 1\ndelimiter = ;\n")
        self.assertIn("targets z", self.assert_reads("s.txt --config run.ini").stderr)
        self.assert_refused("s.txt --header-line 9", "no header on line 9")
        self.assert_refused("s.txt --delimiter ab", "--delimiter", "semicolon")

    def test_cells_that_are_not_parsed_are_bytes(self):
        self.save_bytes("s.csv", SQUARE.replace("z", "z °C").replace("\n", ",é\n").encode("cp1252"))
        self.save_bytes("q.csv", "x,y,site\n0.25,0.5,Besançon\n".encode("cp1252"))
        self.barynet("predict --samples s.csv --queries q.csv --output r.csv")
        result = table((self.folder / "r.csv").read_bytes().decode("cp1252"))
        self.assertEqual((result["site"], list(result["z °C"])), (["Besançon"], [112.5]))
        self.assert_reads("s.csv --encoding cp1252 --targets 'Z °c'")
        self.save("s.csv", SQUARE.replace("z", "dur\u00e9e"))
        self.assert_reads("s.csv --targets DURE\u0301E")

    def test_utf_16(self):
        self.save_bytes("s.txt", SQUARE.replace(",", "\t").encode("utf-16"))
        self.save_bytes("q.txt", self.text("q.csv").encode("utf-16"))
        self.assert_refused("s.txt", "--encoding utf-16")
        self.assert_reads("s.txt --encoding utf-16", 3)
        self.assert_reads("s.txt --encoding utf-16/utf-16", queries="q.txt")
        self.refused("predict --samples s.txt --queries q.txt --encoding utf-16", "/utf-16")
        self.assert_refused("s.txt --encoding ascii", "line 1", "not ascii")
        self.assert_refused("s.txt --encoding runes", "iconv --list", ranks=3)

    def test_segments(self):
        self.save("s.txt", "> first line\n0 0 100\n1 0 110\n>\n0 1 120\n> -Z3 b\n1 1 130\n")
        self.assert_reads("s.txt", 3)
        self.save("s.csv", SQUARE + "> 5,1,2\n")
        self.assert_refused("s.csv", "line 6")

    def test_gzip_and_standard_input(self):
        packed = gzip.compress(SQUARE[:14].encode()) + gzip.compress(SQUARE[14:].encode())
        self.save_bytes("s.csv.gz", packed)
        self.assert_reads("s.csv.gz", 3)
        for files, piped, ranks in [("- --queries q.csv", packed, 1),
                                    ("s.csv.gz --queries -", b"x,y\n0.25,0.5\n", 3)]:
            done = subprocess.run(command(f"predict --samples {files}", ranks), cwd=self.folder,
                                  input=piped, capture_output=True, check=True, timeout=120)
            assert_allclose(table(done.stdout.decode())["z"], [112.5])
        self.save_bytes("s.csv.gz", packed[:-6])
        self.assert_refused("s.csv.gz", "truncated", ranks=3)
        self.refused("predict --samples - --queries -", "not both")

    def test_other_kinds_of_file(self):
        np.save(self.folder / "s.npy", Z)
        self.assert_refused("s.npy", "a NumPy array")
        for content, kind in [(b"PAR1\x15\x04\x15\x00", "Parquet"), (b"II*\0\x08\0", "TIFF"),
                              (b"ncols 3\nnrows 2\ncellsize 1\n1 2 3\n4 5 6\n", "Esri ASCII grid"),
                              (b'{"x": [1, 2]}', "JSON"), (b"MATLAB 5.0 MAT-file \0\1IM", "-v7.3"),
                              (gzip.compress(b"CDF\1\0\0\0\0"), "netCDF")]:
            self.save_bytes("s.dat", content)
            self.assert_refused("s.dat", kind)
        self.save("s.csv", "CDF_" + SQUARE.replace("\n", "\na,")[:-2].replace("x", "id,x"))
        self.assert_reads("s.csv")

    def test_labels_stay_as_written(self):
        self.save("s.csv", "key,code\n" + "a,2.5\nb,2.50\nc,04\nc,null\n" * 5)
        self.save("q.csv", "key\nc\nb\na\n")
        self.barynet("train --method sigma-pi --samples s.csv --target-type labels --output m.h5")
        rows = self.barynet("predict --model m.h5 --queries q.csv").stdout.splitlines()[1:]
        self.assertEqual([row.split(",")[1] for row in rows], ["04", "2.50", "2.5"])

    def test_chained_comparisons(self):
        for formula in "0<x1<1", "1 >= (x1+1) > 0", "x1==1!=0":
            self.refused(f"generate --count 3 --function '{formula}'", "chains comparisons")
        formulas = "0.2<x1 && x1<=0.8, (x1<0.4)==(x1>2), x1<0.2 ? x1>-1 : x1>2"
        done = self.barynet(f"generate --count 3 --layout grid --function '{formulas}'")
        assert_allclose(list(table(done.stdout).values())[1:], [[0, 1, 0], [0, 1, 1], [1, 0, 0]])
