"""A saved model predicts as the first did, names nobody, and a bad file gets a plain message."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geotools import InputError, models
from geotools.models.families import NegativeBinomial, Poisson, Shifted
from geotools.models.fields.term import Field
from geotools.models.model import fit_sources
from geotools.models.sources import Source
from geotools.models.splines import Spline
from geotools.models.terms import Factor, Grouped


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, content):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in content.items():
            archive.writestr(name, data)
    return path


@pytest.fixture(scope="module")
def saved(visits, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "mosses.model"
    models.fit("spread ~ log(hours) + habitat + (1 | observer)", visits).save(path)
    return path


@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("placed ~ habitat * scale(forest) + s(day, period=365) + field(solver='sparse')", {}),
        ("sloped ~ rw(year) + (forest | observer) + offset(log(hours))", {"nugget": True}),
        ("I(placed > 6) ~ (1 | x:y) + (1 | observer)", {"family": "binomial"}),
        ("found ~ s(forest) + (1 | year)", {"family": "binomial", "trials": "tried"}),
        ("walked ~ (1 | observer)", {"method": "mcml", "priors": "none"}),
    ],
)
def test_a_reloaded_model_predicts_what_the_first_did(visits, tmp_path, formula, settings):
    first = models.fit(formula, visits, **settings)
    first.save(tmp_path / "a.model")
    models.load(tmp_path / "a.model").save(tmp_path / "b.model")
    new = visits[::20].assign(year=2030)
    new = pd.concat([visits[:40], new.set_geometry(new.translate(300, 400)).assign(observer="?")])
    for again in models.load(tmp_path / "b.model"), pickle.loads(pickle.dumps(first)):
        pd.testing.assert_frame_equal(again.predict(new), first.predict(new), rtol=1e-9)
        pd.testing.assert_frame_equal(again.coefficients, first.coefficients, rtol=1e-9)
        assert (repr(again), again.checks) == (repr(first), first.checks)


def test_a_tool_can_save_several_fits_of_any_terms_with_its_own_facts(visits, tmp_path):
    terms = [Factor("habitat"), Spline("year", [2012]), Grouped("observer"), Field("x", "y")]
    sources = [
        Source(slice(400), Poisson(), nugget=True),
        Source(slice(400, None), Shifted(NegativeBinomial()), prefix="casual_"),
    ]
    y, weights = visits["placed"] + (visits.index >= 400), np.linspace(0.5, 1, len(visits))
    fits = {
        "mixed": fit_sources(visits, y, sources, terms, weights=weights, exact_nugget=True),
        "plain": fit_sources(visits, y, [Source(slice(None), Poisson())], terms, propagate=True),
    }
    about = {"at": {"year": np.float64(2010)}, "cells": pd.DataFrame({"a": ["x", None]}), 1: np.inf}
    models.Model(fits, tool="richness-map", about=about).save(tmp_path / "m")
    again, rows = models.load(tmp_path / "m"), visits[:9].assign(observer=None)
    for name, fit in fits.items():
        assert again.fits[name].predict(rows).variance == pytest.approx(fit.predict(rows).variance)
        assert again.fits[name].predict(rows).mean == pytest.approx(fit.predict(rows).mean)
    assert again.fits["plain"].is_propagated
    pd.testing.assert_frame_equal(again.about.pop("cells"), about.pop("cells"))
    assert (again.about, again.keys) == (about, None)


def test_the_file_says_what_it_holds_and_names_no_observer(visits, saved, tmp_path):
    assert not any(b"Recorder" in data for data in members(saved).values())
    assert json.loads(members(saved)["model.json"])["holds"] == (
        "The file holds each of the 900 fitted rows: its count, its values of 'log(hours)', "
        "'habitat'. The groups of 'observer' are numbered, not named."
    )
    models.load(saved).save(tmp_path / "m", find_groups=False)
    blind = models.load(tmp_path / "m").predict(visits)
    pd.testing.assert_frame_equal(blind, models.load(saved).predict(visits.assign(observer="?")))


def test_a_model_of_format_1_still_opens(visits):
    model = models.load(Path(__file__).with_name("stored") / "format_1.model")
    assert model.predict(visits[:2]).to_numpy().ravel().tolist() == pytest.approx(
        [3.04845, 1.05947, 1.48553, 5.58154, 1.22212, 0.45783, 0.56251, 2.32842], rel=1e-4
    )


def test_a_foreign_file_is_refused(tmp_path):
    (tmp_path / "pickled").write_bytes(pickle.dumps({"a": 1}))
    (tmp_path / "empty").touch()
    rewritten(tmp_path / "zip", {"table.csv": "a,b"})
    rewritten(tmp_path / "other", {"model.json": '{"layers": []}'})
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=f"{path.name} is not a saved geotools model"):
            models.load(path)
    with pytest.raises(InputError, match="does not exist"):
        models.load(tmp_path / "absent")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "format 2.*Upgrade"),
        ('"@": "Poisson"', '"@": "Path"', "damaged"),
        ('"function": "log"', '"function": "print"', "damaged"),
        ('"@": "Poisson"', '"@": "Binomial"', "damaged"),
        ('"tool": null', '"tool": "this"', "damaged"),
    ],
)
def test_a_changed_file_is_refused(saved, tmp_path, old, new, message):
    content = members(saved)
    assert old.encode() in content["model.json"]
    content["model.json"] = content["model.json"].replace(old.encode(), new.encode())
    with pytest.raises(InputError, match=message):
        models.load(rewritten(tmp_path / "m", content))


def test_nothing_in_a_file_is_run(visits, saved, tmp_path, capsys):
    content = members(saved)
    header = json.loads(content["model.json"]) | {"formula": "spread ~ print('ran')"}
    models.load(rewritten(tmp_path / "m", content | {"model.json": json.dumps(header)})).predict(
        visits
    )
    assert not capsys.readouterr().out
    np.save(objects := io.BytesIO(), np.array([{}], object))
    with pytest.raises(InputError, match="damaged") as refused:
        models.load(rewritten(tmp_path / "m", content | {min(content): objects.getvalue()}))
    assert "allow_pickle=False" in str(refused.value.__cause__)


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_any_damage_is_told_or_harmless(saved, where, cut):
    data = bytearray(saved.read_bytes())
    data[int(where * len(data))] ^= 0x55
    (path := saved.with_name("damaged")).write_bytes(
        data[: int(where * len(data)) if cut else None]
    )
    try:
        assert repr(models.load(path)) == repr(models.load(saved))
    except InputError as error:
        assert str(error).startswith("damaged ")
