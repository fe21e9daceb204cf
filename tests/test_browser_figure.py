"""FigureView on its own, as the teaching notebooks use it."""

import nbformat

CELLS = [
    """
import ipywidgets, plotly.graph_objects as go
from anidash.app.figure import FigureView
views = [FigureView(go.Figure(go.Scatter(y=[0, k]))) for k in (1, 2, 3)]
views[0].show(go.Figure(go.Scatter(y=[0, 7])))
ipywidgets.HBox(views[:2])
""",
    """
button = ipywidgets.Button(description="Change")
button.on_click(lambda _: views[2].show(go.Figure(go.Scatter(y=[0, 9]))))
ipywidgets.VBox([button, views[2]])
""",
]
DRAWN = """expected => expected ==
    [...document.querySelectorAll('.js-plotly-plot')].map(plot => plot.data[0].y[1]).join()"""


def test_figures_under_voila_share_one_plotly_and_follow_the_width(jupyter, open_page):
    with open_page("about:blank") as page:
        sizes = []
        page.on("websocket", lambda ws: ws.on("framereceived", lambda f: sizes.append(len(f))))
        page.goto(jupyter([nbformat.v4.new_code_cell(cell.strip()) for cell in CELLS]))
        page.wait_for_function(DRAWN, arg="7,2,3")
        assert sum(size > 1_000_000 for size in sizes) == 1
        page.get_by_role("button", name="Change").click()
        page.wait_for_function(DRAWN, arg="7,2,9")
        page.set_viewport_size({"width": 600, "height": 768})
        page.wait_for_function(
            "[...document.querySelectorAll('.js-plotly-plot')].every(p => p.layout.width < 600)"
        )
