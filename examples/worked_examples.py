"""The worked examples of the papers."""

from fractions import Fraction

from sklearn_rough import (
    DecisionTable,
    KnowledgeDistanceSelector,
    MetricReductSelector,
    RoughRuleClassifier,
)
from sklearn_rough.datasets import load_cars, load_inconsistent

print("Shi Kun: knowledge distance, and rules from the car table")
X, y = load_cars(return_X_y=True, as_frame=True)
cars = DecisionTable(X, y)
print(
    "Granules:", [(row.nonzero()[0] + 1).tolist() for row in cars.relation().toarray()]
)
for name, value in cars.significance(measure="knowledge_distance").items():
    print(f"D(C, C - {name}) = {Fraction(value).limit_denominator()}")
print("Core:", cars.core("knowledge_distance"))
selector = KnowledgeDistanceSelector(supervised=False)
rules = RoughRuleClassifier(algorithm="rows", selector=selector).fit(X, y)
print("Reduct:", rules.selector_.get_feature_names_out().tolist())
print(rules.export_text(), "Merged:", rules.export_text(merged=True), sep="\n")

print("\nNguyen Long Giang, Nguyen Thanh Tung and Vu Duc Thi: the metric reduct")
reduct = list(X.columns[MetricReductSelector(heuristic="metric").fit(X, y).reduct_])
print(f"{reduct}, with d_E = {cars.metric(reduct) * 36:.0f}/36")

print("\nChen Fengjuan: the cores of inconsistent tables")
for number in (1, 2, 3):
    table = DecisionTable(*load_inconsistent(number, return_X_y=True, as_frame=True))
    cores = table.split_core()
    print(
        f"Table {number}: consistent {cores.consistent}, "
        f"inconsistent {cores.inconsistent}, "
        f"by entropy {table.core('conditional_entropy')}, by Hu's matrix {table.core()}"
    )
