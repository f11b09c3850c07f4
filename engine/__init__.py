"""The parts of simjury that know neither Ray nor physics."""
