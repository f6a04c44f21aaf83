from mfsolver.model import Instance
