"""Matrix Winnow finds a hidden plane in instances of high rank. On single directions it gains little."""

import matplotlib.pyplot as plt

from winnow import MatrixPerceptron, MatrixWinnow, datasets, plot, progressive

problems = {
    "Instances of high rank": (datasets.high_rank_family(rows=1000, n=32, k=2), (1, 0)),
    "Single directions": (datasets.hidden_subspace(rows=1000, n=32, k=2), (0.5, 0)),
}
figure, (first, *others) = plt.subplots(1, 3, figsize=(10.5, 3.3), layout="constrained")
X, y = problems["Instances of high rank"][0]
plot.spectrum(MatrixWinnow(rank=2, levels=(1, 0)), X, y, first).legend(frameon=False)
first.set_title("2 of 32 directions survive")
for ax, (title, ((X, y), levels)) in zip(others, problems.items(), strict=True):
    for model in MatrixWinnow(rank=2, levels=levels), MatrixPerceptron(levels=levels):
        trace = progressive(model, X, y)
        ax.plot(trace.wrong.cumsum(), label=f"{type(model).__name__}: {trace.mistakes}")
    ax.set(title=title, xlabel="rows", ylabel="mistakes")
    ax.legend(frameon=False)
others[1].sharey(others[0])

if __name__ == "__main__":
    plt.show()
