"""The paper's own numbers, in percent unless they say otherwise."""

IMPORTANCES = {"a_b": 63.0, "w_b": 52.3, "L0_b": 19.7, "L1_b": 37.2}
BEST_NETWORKS = {"4/16/16/1": 4.16, "4/32/32/1": 3.78}
EXPONENT = -1.0
ALPHA = 0.5452  # not in percent

# By keel angle, at the 16 corners, with the last input varying fastest.
TABLE_1 = {
    45: (2.15, 1.92, 2.69, 2.05, 5.83, 6.32, 6.36, 6.06, 4.89, 3.34, 5.54, 2.15, 0.87, 4.11, 2.99, 2.35),
    60: (1.06, 1.34, 1.40, 0.98, 3.28, 3.84, 2.40, 2.84, 2.15, 1.51, 3.66, 1.06, 2.30, 0.04, 1.32, 0.38),
    75: (0.93, 1.40, 0.81, 0.17, 0.93, 0.02, 0.48, 1.08, 0.66, 1.12, 2.44, 1.35, 5.48, 3.82, 0.49, 2.47),
}
