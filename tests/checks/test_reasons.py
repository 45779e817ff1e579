import pandas as pd

from outlier_core import detect


def test_a_huge_value_does_not_blur_the_other_numbers_in_its_reason():
    found = detect(pd.DataFrame({"v": [1, 2, 3, 4, 5, 1e13]}), detectors=["tukey"])
    assert found.findings["reason"].item().endswith("past the fence at 8.5.")
