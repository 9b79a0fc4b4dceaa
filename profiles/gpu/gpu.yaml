gpu: true
