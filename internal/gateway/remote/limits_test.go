package remote

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestAQuotaHoldsForEachAndForAll(t *testing.T) {
	q := &quota{each: 2, total: 3}
	var frees []func()
	var got string
	for _, key := range []string{"a", "a", "a", "b", "c"} {
		if free, err := q.take(key); err == nil {
			frees, got = append(frees, free), got+key
		}
	}
	for _, free := range frees {
		free()
	}
	if got != "aab" || len(q.taken)+q.sum != 0 {
		t.Errorf("admitted %s, and %v are left", got, q.taken)
	}
}

func TestRatesTakeBoundedMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, allowed := &rates{perSecond: 1}, 0
		for i := range 3 * maxBuckets {
			if r.allow(fmt.Sprint(i)) {
				allowed++
			}
		}
		if allowed != maxBuckets+2 || len(r.buckets) != maxBuckets+1 {
			t.Errorf("allowed %d with %d buckets", allowed, len(r.buckets))
		}
		if time.Sleep(time.Minute); !r.allow("late") || len(r.buckets) != 1 {
			t.Errorf("%d buckets are left", len(r.buckets))
		}
	})
}

func TestOnLoopback(t *testing.T) {
	for address, want := range map[string]bool{"": true, "http://localhost:1": true, "http://[::1]:1": true, "http://127.0.0.1.example.test": false, "https://192.0.2.1": false} {
		if onLoopback(address) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}
