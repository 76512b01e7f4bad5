"""The throwaway script to beat: python benchmarks/peer.py FILE TARGET tuned|textbook."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import Lasso, LassoCV, LinearRegression, Ridge, RidgeCV
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def save(name: str) -> None:
    plt.savefig(f"{name}.png")
    plt.close()


def main(path: str, target: str, form: str) -> None:
    plt.switch_backend("agg")
    table = pd.read_csv(path)
    print(table.describe(), table.duplicated().sum())
    correlations = table.corr(numeric_only=True)
    plt.hist(table[target], bins=40)
    save("target")
    plt.imshow(correlations)
    save("correlations")
    sample = table.sample(min(len(table), 2000), random_state=0)
    for name in correlations[target].drop(target).abs().nlargest(2).index:
        plt.scatter(sample[name], sample[target])
        save(name)

    x = pd.get_dummies(table.drop(columns=target), drop_first=True, dtype=float)
    x_train, x_test, y_train, y_test = train_test_split(
        x, table[target].to_numpy(), test_size=0.2, random_state=42
    )
    scaler = StandardScaler().fit(x_train)
    train, test = scaler.transform(x_train), scaler.transform(x_test)

    biased = np.column_stack([np.ones(len(train)), train])
    weights, losses = np.zeros(biased.shape[1]), []
    for _ in range(500):
        error = biased @ weights - y_train
        losses.append(error @ error / len(error))
        weights -= 0.05 * (biased.T @ error) / len(error)
    plt.plot(losses)
    save("loss")

    ols = LinearRegression().fit(train, y_train)
    print(cross_val_score(LinearRegression(), train, y_train, cv=5))
    alphas = np.logspace(-3, 2, 20)
    if form == "tuned":
        RidgeCV(alphas).fit(train, y_train)
        lasso = LassoCV(alphas=alphas, cv=5).fit(train, y_train)
        plt.semilogx(lasso.alphas_, lasso.mse_path_.mean(axis=1))
    else:
        for name, model in (("ridge", Ridge()), ("lasso", Lasso())):
            pipeline = make_pipeline(StandardScaler(), model)
            search = GridSearchCV(pipeline, {f"{name}__alpha": alphas}, cv=5).fit(x_train, y_train)
            plt.semilogx(alphas, search.cv_results_["mean_test_score"])
    save("sweep")

    predicted = ols.predict(test)
    for score in (r2_score, root_mean_squared_error, mean_absolute_error):
        print(score(y_test, predicted))
    errors = x_test.assign(actual=y_test, predicted=predicted, error=abs(y_test - predicted))
    errors.nlargest(100_000, "error").to_csv("errors.csv")
    plt.scatter(predicted[:2000], y_test[:2000])
    save("predicted")
    plt.scatter(predicted[:2000], (y_test - predicted)[:2000])
    save("residuals")


if __name__ == "__main__":
    main(*sys.argv[1:])
