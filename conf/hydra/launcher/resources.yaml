# What each job asks for. One task runs on each node, and starts its own workers.
name: semtorch
nodes: ${oc.select:trainer.num_nodes,1}
tasks_per_node: 1
cpus_per_task: 8
mem_gb: 32
timeout_min: 240
