from egm_core.cli.main import main

main(prog_name="egm")
