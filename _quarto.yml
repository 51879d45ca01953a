project:
  type: website
  output-dir: _docs
  post-render: python ../.ci/index_api.py

format:
  html:
    theme: [cosmo, site.scss]
    toc: true
    code-overflow: wrap
    grid:
      sidebar-width: 260px
      body-width: 980px
      margin-width: 200px
    # Browsers draw MathML themselves, so the site needs no script from elsewhere.
    html-math-method: mathml

website:
  title: interpretabnet
  page-navigation: true
  sidebar:
    style: floating
    search: true
    collapse-level: 2
    # Paths are relative to nbs/. Exported code imports only from pages that come earlier here.
    contents:
      - section: Start here
        contents:
          - index.ipynb
          - glossary.md
          - api.ipynb
          - contributing.md
      - section: The course
        contents:
          - auto: "0*.ipynb"
          - auto: "1*.ipynb"
      - section: Benchmarks
        contents: "7*.ipynb"
      - section: How-to guides
        contents: "8*.ipynb"
      - section: Reproductions
        contents:
          - 99_scorecard.ipynb
          - section: InterpreTabNet
            contents: "9[0-3]*.ipynb"
          - section: TabNet
            contents: "9[4-8]*.ipynb"
          - 99a_cross_checks.ipynb
      - section: The library
        contents:
          - library/checks.ipynb
          - library/nn/trials.ipynb
          - section: CPU kernels
            contents:
              - library/kernels/arrays.ipynb
              - library/kernels/vectors.ipynb
              - library/kernels/compiling.ipynb
              - library/kernels/threads.ipynb
              - library/kernels/memory.ipynb
              - library/kernels/runtime.ipynb
              - library/kernels/norm.ipynb
              - library/kernels/products.ipynb
              - library/kernels/glu.ipynb
              - library/kernels/attention.ipynb
              - library/kernels/wlu.ipynb
              - library/kernels/embeddings.ipynb
              - library/kernels/scaling.ipynb
              - library/kernels/backend.ipynb
          - section: Tables
            contents:
              - library/table/values.ipynb
              - library/table/cells.ipynb
              - library/table/spellings.ipynb
              - library/table/profile.ipynb
              - library/table/schema.ipynb
              - library/table/targets.ipynb
              - library/table/encoding.ipynb
              - library/table/layout.ipynb
              - library/table/files.ipynb
              - library/table/copies.ipynb
              - library/table/later.ipynb
              - library/table/readout.ipynb
          - section: Training
            contents:
              - library/formats/archives.ipynb
              - library/train/batches.ipynb
              - library/train/optimiser.ipynb
              - library/train/objectives.ipynb
              - library/train/losses.ipynb
              - library/train/unlabeled.ipynb
              - library/train/devices.ipynb
              - library/train/replay.ipynb
              - library/train/length.ipynb
              - library/train/loop.ipynb
          - section: The fitted model and its files
            contents:
              - library/model.ipynb
              - library/formats/packing.ipynb
              - library/formats/saving.ipynb
              - library/formats/onnx.ipynb
          - section: Explanations
            contents:
              - library/explain/plots.ipynb
              - library/explain/explanation.ipynb
              - library/explain/shuffling.ipynb
              - library/explain/shapley.ipynb
              - library/explain/matching.ipynb
              - library/explain/codes.ipynb
              - library/explain/reasons.ipynb
          - section: Estimators
            contents:
              - library/estimators/parameters.ipynb
              - library/estimators/defaults.ipynb
              - library/estimators/constraints.ipynb
              - library/estimators/jobs.ipynb
              - library/estimators/labels.ipynb
              - library/estimators/data.ipynb
              - library/estimators/networks.ipynb
              - library/estimators/pilot.ipynb
              - library/estimators/sizing.ipynb
              - library/estimators/scoring.ipynb
              - library/estimators/measuring.ipynb
              - library/estimators/fitting.ipynb
              - library/estimators/contributions.ipynb
              - library/estimators/base.ipynb
              - library/estimators/models.ipynb
              - library/estimators/importing.ipynb
              - library/estimators/loading.ipynb
          - library/recipes.ipynb
          - section: Reading and testing a model
            contents:
              - library/explain/any_model.ipynb
              - library/explain/refits.ipynb
              - library/explain/study.ipynb
              - library/explain/faithfulness.ipynb
              - library/explain/reason_stability.ipynb
              - library/explain/probe.ipynb
              - library/explain/panels.ipynb
              - library/explain/effects.ipynb
              - library/explain/interactions.ipynb
          - section: The report
            contents:
              - library/report/holding_out.ipynb
              - library/report/typed.ipynb
              - library/report/problem.ipynb
              - library/report/cautions.ipynb
              - library/report/scores.ipynb
              - library/report/challenger.ipynb
              - library/report/populations.ipynb
              - library/report/evidence.ipynb
              - library/report/verdict.ipynb
              - library/report/figures.ipynb
              - library/report/page.ipynb
              - library/report/results.ipynb
              - library/report/decisions.ipynb
          - library/cli.ipynb
          - section: Data sets
            contents:
              - library/datasets/credit.ipynb
              - library/datasets/synthetic.ipynb
              - library/datasets/policies.ipynb
              - library/datasets/public.ipynb
          - section: Experiments
            contents:
              - library/experiments/tables.ipynb
              - library/experiments/splits.ipynb
              - library/experiments/baselines.ipynb
              - library/experiments/cross_check.ipynb
              - library/experiments/results.ipynb
              - library/experiments/cache.ipynb
              - library/experiments/claims.ipynb
              - library/experiments/experiment.ipynb
              - library/experiments/comparisons.ipynb
