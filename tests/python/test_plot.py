"""jobs/plot.py's figures, judged by their pixels and labels."""

import sys
from argparse import Namespace
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

sys.path.insert(0, str(Path(__file__).parents[2] / "jobs"))
from plotting import fields, maps, sweeps, tables  # noqa: E402


def drawn(picture, file, **options):
    figure = Figure(figsize=(6, 4.4), layout="constrained")
    picture(figure, Namespace(**dict(file=file, column=None, step=[], angles=False) | options))
    FigureCanvasAgg(figure).draw()
    return figure


def colour_at(figure, x, y):
    column, row = figure.axes[0].transData.transform([x, y])
    return np.asarray(figure.canvas.buffer_rgba())[::-1][int(row), int(column)] / 255


def save_globe(path, is_curvilinear):
    """Two steps of a direction, which is first 0 and then the longitude. Land lies about 90° E."""
    lon, lat = np.meshgrid(np.arange(2.5, 360, 5), np.arange(87.5, -90, -5))
    with netCDF4.Dataset(path, "w") as file:
        for name, size in ("time", 2), ("j", len(lat)), ("i", lon.shape[1]):
            file.createDimension(name, size)
        if is_curvilinear:
            lon = (lon + 0.7 * lat) % 360
        for name, axes, cells, units in [
                ("a", ("j", "i"), lon, "degrees_east") if is_curvilinear
                else ("a", ("i",), lon[0], "degrees_east"),
                ("b", ("j", "i"), lat, "degrees_north") if is_curvilinear
                else ("b", ("j",), lat[:, 0], "degrees_north"),
                ("time", ("time",), [0, 31], "days since 2000-01-01"),
                ("wind", ("time", "i", "j"), [0 * lon.T, np.where(abs(lon - 90) < 20, -1, lon).T],
                 "degrees")]:
            variable = file.createVariable(name, "f4", axes, fill_value=-1)
            variable[...], variable.units = cells, units
        variable.long_name = "wind direction"


@pytest.mark.parametrize("is_curvilinear", [False, True])
def test_a_netcdf_map_has_each_value_in_its_place(tmp_path, is_curvilinear):
    save_globe(tmp_path / "g.nc", is_curvilinear)
    figure = drawn(maps.draw_map, tmp_path / "g.nc", step=[2])
    assert figure.axes[0].get_title() == "2000-02-01"
    for lat in -60, 1, 45:
        assert colour_at(figure, 90, lat).tolist() == [1, 1, 1, 1]
        for lon in 2, 30, 180, 300, 358:
            # A slanted cell, a pixel and a step of colour make 7°, and a hue takes 60°.
            hue = colormaps["hsv"](lon / 360)
            assert colour_at(figure, lon, lat) == pytest.approx(hue, abs=7.5 / 60)
    with pytest.raises(tables.Unplottable, match="time from 1 to 2"):
        drawn(maps.draw_map, tmp_path / "g.nc", step=[3])
    with pytest.raises(tables.Unplottable, match="only of wind"):
        drawn(maps.draw_map, tmp_path / "g.nc", column="rain")


@pytest.mark.parametrize("name", ["m.tif", "m.nc"])
def test_the_programs_maps_have_north_up(name, program, tmp_path):
    rows = [f"{x},{y},0,{x + 2 * y}" for x in (0, 4) for y in (0, 3)]
    (tmp_path / "s.csv").write_text("\n".join(["x,y,a,b", *rows]))
    program(f"predict --samples s.csv --targets a,b --inputs x,y --cell 0.5 --output {name}")
    field = fields.read_field(tmp_path / name, "b", [])
    assert sorted(field.x) == list(np.arange(0.25, 4, 0.5))
    assert field.values == pytest.approx(field.x + 2 * field.y[:, None])


def test_a_region_across_the_date_line_is_whole_and_true_to_scale(tmp_path):
    rows = [f"{lat},{lon},{lat}" for lat in (55, 60, 65) for lon in (170, 175, -180, -175, -170)]
    (tmp_path / "r.csv").write_text("\n".join(["lat,lon,z", *rows]))
    axes = drawn(maps.draw_map, tmp_path / "r.csv").axes[0]
    assert axes.get_xlim() == pytest.approx((167.5, 192.5))
    assert axes.get_aspect() == pytest.approx(2)
    assert {"170°E", "180°", "170°W"} <= {label.get_text() for label in axes.get_xticklabels()}


def test_a_sweep_has_a_panel_for_each_degree_and_a_legend_beside_them(tmp_path):
    rows = [f"{h},{n},{r},{mode},{h ** (r + 1) + (mode != 'trained') / n}" for r in (1, 2, 3)
            for h in (0.1, 0.05, 0.025) for n in (1e2, 1e4) for mode in ("trained", "asymptotic")]
    (tmp_path / "s.csv").write_text("\n".join(["h,layers,degree,coefficients,l1", *rows]))
    for picture in sweeps.draw_surface, sweeps.draw_convergence:
        panels = drawn(picture, tmp_path / "s.csv").axes[:3]
        assert [axes.get_title() for axes in panels] == ["degree 1", "degree 2", "degree 3"]
        assert "0.05" in [label.get_text() for label in panels[0].get_xticklabels()]
    legend = panels[2].get_legend()
    assert len(legend.get_texts()) == 6
    assert not any(legend.get_window_extent().overlaps(axes.bbox) for axes in panels)


def test_ticks_are_round_numbers_in_any_range(random):
    for low, span in zip(10 ** random.uniform(-16, 8, 200), 10 ** random.uniform(-2, 1.2, 200)):
        ticks, labels = sweeps.round_numbers(low, low * 10 ** span)
        assert 2 <= len(set(labels)) == len(ticks) <= 7
        assert ticks == pytest.approx([float(f"{tick:.4g}") for tick in ticks], rel=1e-12, abs=0)
