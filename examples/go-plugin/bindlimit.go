package main

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// Name is the plugin's name in a KubeSchedulerConfiguration.
const Name = "BindLimit"

const maxBinds = 2

// BindLimit lets only maxBinds binds be in flight at once, to spare a slow admission webhook.
type BindLimit struct {
	slots chan struct{} // holds one value for each bind in flight
}

var (
	_ framework.PreBindPlugin  = &BindLimit{}
	_ framework.PostBindPlugin = &BindLimit{}
)

// New makes the plugin.
func New(context.Context, runtime.Object, framework.Handle) (framework.Plugin, error) {
	return &BindLimit{slots: make(chan struct{}, maxBinds)}, nil
}

// Name returns the plugin's name.
func (b *BindLimit) Name() string { return Name }

// PreBindPreFlight says that PreBind applies to every pod.
func (b *BindLimit) PreBindPreFlight(context.Context, fwk.CycleState, *v1.Pod, string) *fwk.Status {
	return nil
}

// PreBind waits for a free slot, and takes it.
func (b *BindLimit) PreBind(ctx context.Context, state fwk.CycleState, _ *v1.Pod, _ string) *fwk.Status {
	select {
	case b.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fwk.AsStatus(ctx.Err())
	}
}

// PostBind gives the slot back.
func (b *BindLimit) PostBind(context.Context, fwk.CycleState, *v1.Pod, string) {
	<-b.slots
}
