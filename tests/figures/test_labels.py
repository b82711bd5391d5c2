import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg

from fourfold import evaluate


def test_a_points_label_does_not_overlap_the_steps_of_its_curve():
    truth = [1, 1, 0, 1, 0, 0, 1, 0, 1, 1, 0, 0]
    scores = [0.9, 0.8, 0.7, 0.35, 0.3, 0.6, 0.55, 0.1, 0.95, 0.4, 0.2, 0.05]
    figure = evaluate(truth, scores=scores).figures()["precision_recall"]
    (axes,) = figure.axes
    (label,) = axes.texts
    box = label.get_window_extent(FigureCanvasAgg(figure).get_renderer())
    (curve,) = (line for line in axes.lines if line.get_drawstyle() == "steps-pre")
    corners = axes.transData.transform(curve.get_path().vertices)
    curve_samples = np.linspace(corners[:-1], corners[1:], 200).reshape(-1, 2)
    assert not box.count_contains(curve_samples)
