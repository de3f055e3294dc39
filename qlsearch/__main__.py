from qlsearch.cli.main import run

run()
