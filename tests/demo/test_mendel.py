import re
from itertools import product
from typing import get_args

import pytest

from cuegraph.demo.mendel import Status, explain_risk


@pytest.mark.parametrize(
    ("pattern", "mother", "father", "percentages"),
    [
        # affected, carrier
        ("autosomal recessive", "carrier", "carrier", [25, 50]),
        ("autosomal recessive", "carrier", "not a carrier", [0, 50]),
        ("autosomal recessive", "affected", "carrier", [50, 50]),
        ("autosomal recessive", "affected", "not a carrier", [0, 100]),
        ("autosomal recessive", "affected", "affected", [100, 0]),
        ("autosomal recessive", "carrier", "unknown", [0, 25, 50]),
        ("autosomal dominant", "not a carrier", "affected", [50]),
        ("autosomal dominant", "carrier", "not a carrier", [50]),
        ("autosomal dominant", "affected", "affected", [75]),
        # affected son, affected daughter, carrier daughter
        ("X-linked recessive", "carrier", "not a carrier", [50, 0, 50]),
        ("X-linked recessive", "not a carrier", "affected", [0, 0, 100]),
        ("X-linked recessive", "carrier", "affected", [50, 50, 50]),
        ("X-linked recessive", "affected", "not a carrier", [100, 0, 100]),
        # son, daughter
        ("X-linked dominant", "affected", "not a carrier", [50, 50]),
        ("X-linked dominant", "not a carrier", "affected", [0, 100]),
        ("Y-linked", "not a carrier", "affected", [100]),
        ("mitochondrial", "affected", "not a carrier", []),
    ],
)
def test_the_chances_are_those_of_a_punnett_square(pattern, mother, father, percentages):
    text = explain_risk(pattern, mother, father)

    assert [int(number) for number in re.findall(r"(\d+)%", text)] == percentages


@pytest.mark.parametrize("pattern", ["autosomal dominant", "autosomal recessive"])
def test_autosomal_chances_do_not_depend_on_which_parent(pattern):
    for one, other in product(get_args(Status), repeat=2):
        assert explain_risk(pattern, one, other) == explain_risk(pattern, other, one)


def test_no_risk_is_called_nil():
    assert "small risk" in explain_risk("autosomal dominant", "not a carrier", "not a carrier")


def test_an_affected_mother_is_not_said_to_have_one_copy_of_an_x_linked_gene():
    """Where an article says only "X-linked", she may have one altered copy or two."""
    assert "between 50% and 100% that a son" in explain_risk(
        "X-linked", "affected", "not a carrier"
    )
