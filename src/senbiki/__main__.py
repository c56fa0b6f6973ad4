from senbiki.cli.process import run

run()
