project:
  type: website
  output-dir: _docs

format:
  html:
    theme: cosmo
    toc: true

website:
  title: interpretabnet
  sidebar:
    style: floating
    contents: auto
