"""Every feature's time, through each interface, on small and large inputs."""
