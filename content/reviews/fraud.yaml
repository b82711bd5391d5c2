title: Card fraud (made-up data)
model_name: Payment screening model
model_version: "1.0"
files: data/fraud.csv
truth: outcome
score: score
positive: fraud
cases: payments
names:
  fraud: Fraud
  genuine: Genuine
sample_weight: sample_weight
threshold: 0.1
cost_fn: amount
cost_fp: 8
by: channel
slice_on: [channel, merchant, amount]
history: data/fraud-*.json
time: date
period: month
deciles: true
require:
  - selection_rate<=0.03
  - gini.low>=0.7
logo: data/fraud-logo.svg
accent: "#1f5fa8"
footer: Made-up data and a made-up logo
publish: true
sections:
  About this example: |
    The payments and scores are made up by `scripts/make_example_data.py`. They describe no real
    bank, model or customer.

    The file holds every fraud of one year and 1 in 50 of the genuine payments, so each genuine row
    has a weight of 50. A missed fraud costs its amount, and checking a false alarm costs 8. The
    team can check at most 3% of payments. From August the frauds were made harder to spot.
    So were those in online payments for travel, all year. The four earlier reports are made up too.
