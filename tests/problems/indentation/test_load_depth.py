import numpy as np
import pandas as pd
import pytest

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.load_depth import read_load_depth

HEADER = "C (GPa),dP/dh (N/m),Wp/Wt,hm (um)"


def read(folder, text):
    (folder / "indents.csv").write_text(text)
    return read_load_depth(folder / "indents.csv")


@pytest.mark.parametrize(
    "text",
    [
        f"Case,{HEADER},Pm (N),sy (GPa),s0.008 (GPa)\n0,144,200000,0.72,0.25,0.009,1.1,1.2",
        "E_GPa,sy_MPa,n,C_GPa,hardness_GPa,Wp_Wt,S_GPa,hr_hm,hm_nm\n110,1100,0.1,144,5,0.72,800,0.7,250",
        "Run 3\n\nFmax;hmax;Stiffness;Wp/Wt\nmN;nm;mN/nm;%\n9;250;0,2;72",
        "c [GPa]\tpm [uN]\ts [uN/nm]\twp/wt\n144\t9000\t200\t0.72",
    ],
)
def test_every_form_of_one_indent_gives_the_solvers_features(tmp_path, text):
    found = read(tmp_path, text)
    assert found.features == pytest.approx(np.array([[144, 800, 0.72]]))
    assert found.depth_um == pytest.approx([0.25])


def test_a_data_frame_keeps_the_order_of_its_rows():
    frame = pd.DataFrame({"Wp_Wt": [0.9, 0.72], "S_GPa": [490, 800], "C_GPa": [27, 144]})
    assert read_load_depth(frame.assign(hm_um=2.0)).features == pytest.approx(frame.to_numpy()[:, ::-1])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("144,,0.72,0.25", "S is empty"),
        ("144,200000,0.72,0", "hm must be positive"),
        ("144000,200000,0.72,0.25", "no metal has C"),
        ("144,200000,0.72,250", "cannot go with C"),
        ("144,200000,72,0.25", "if it is in percent"),
        ("144,200000,0.28,0.25", "not the elastic"),
    ],
)
def test_an_impossible_indent_is_refused_by_its_row(tmp_path, row, message):
    with pytest.raises(SimjuryError, match=f"row 2 .*{message}"):
        read(tmp_path, f"{HEADER}\n144,200000,0.72,0.25\n{row}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("C (GPa),dP/dh (N/m),Wp/Wt\n144,200000,0.72", "needs the greatest depth"),
        ("depth (nm),load (mN)\n1,2", "its header must name"),
        ("C_GPa,S_GPa,Wp_Wt\n144,800,0.72", "needs the greatest depth"),
        ("C_GPa,S_GPa,Wp_Wt,hm (mm)\n144,800,0.72,250", "no indenter goes 250 mm deep"),
        ("C,S_GPa,Wp_Wt,hm_nm\n144,800,0.72,250", "C has no unit"),
        (f"{HEADER},Pm (mN)\n144,200000,0.72,0.25,0.009", r"but Pm / hm\^2"),
        (HEADER, "no indents"),
    ],
)
def test_a_table_that_does_not_fix_the_features_is_refused(tmp_path, text, message):
    with pytest.raises(SimjuryError, match=message):
        read(tmp_path, text)
