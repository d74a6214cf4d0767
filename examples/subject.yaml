command: python fixed_scheduler.py
scheduler-name: mine
features: [resources, cordon]
