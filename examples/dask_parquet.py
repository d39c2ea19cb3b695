"""Select columns of a Parquet table on a Dask cluster, and score it lazily."""

import tempfile

import dask.dataframe as dd
from distributed import Client

from sklearn_rough import GranularSelector, RoughScorecardClassifier
from sklearn_rough.datasets import make_customers


def main(folder):
    for part in range(4):
        X, y = make_customers(5000, random_state=part)
        X["customer_id"] += 5000 * part
        X.assign(outcome=y).to_parquet(f"{folder}/{part}.parquet")

    table = dd.read_parquet(folder)
    X, y = table.drop(columns="outcome"), table["outcome"]
    selector = GranularSelector().fit(X, y)
    print("Chosen:", selector.get_feature_names_out().tolist())

    # Rules are learned in memory, where a sample of the chosen columns is enough.
    chosen = selector.transform(X)
    sample = (
        table[[*chosen.columns, "outcome"]].sample(frac=0.2, random_state=0).compute()
    )
    card = RoughScorecardClassifier().fit(sample[chosen.columns], sample["outcome"])
    print(card.predict(chosen).head())


if __name__ == "__main__":
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with (
        tempfile.TemporaryDirectory() as folder,
        Client(n_workers=2, processes=False, **local),
    ):
        main(folder)
