package failuretest

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/store/engine"
)

var kills = flag.Int("kills", 4, "how often to kill the daemon or its engine")

func TestKillingTheDaemonAndItsEngine(t *testing.T) {
	t.Parallel()
	d := startDaemon(t, t.TempDir())
	l := startLoad(t, d.natsURL)
	random := rand.New(rand.NewPCG(1, 2))
	for round := range *kills {
		// The pause only picks a moment within the second between inserts.
		time.Sleep(time.Duration(random.Int64N(int64(1500 * time.Millisecond))))
		if round%2 == 0 {
			d.kill()
			d.start()
		} else {
			must(0, syscall.Kill(d.children()[0], syscall.SIGKILL))
			must(0, d.Flush(t.Context()))
			d.waitReady()
		}
		l.flows()
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		if err := d.end(signal); err != nil {
			t.Errorf("%v: %v", signal, err)
		}
		d.start()
	}
	l.wantAllStoredOnce(d)
}

func TestOutsideServersGoingAway(t *testing.T) {
	t.Parallel()
	engineOptions := engine.Options{Dir: t.TempDir()}
	clickHouse := testenv.StartEngine(t, engineOptions)
	nats, natsURL := startNATS(t, 1)
	d := startDaemon(t, t.TempDir(), "--nats", natsURL, "--clickhouse", clickHouse.DSN(),
		"--config", writeFile(t.TempDir(), "telemd.yaml", "limits: {queue_mb: 1}"))
	l := startLoad(t, natsURL)

	must(0, clickHouse.Stop())
	d.waitProblem("ClickHouse")
	l.isRefused()
	d.waitProblem("The queue is full")
	testenv.StartEngine(t, engineOptions)
	l.flows()

	nats[0].kill()
	d.waitProblem("NATS")
	nats[0].start()
	l.flows()
	l.wantAllStoredOnce(d)
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	disk := testenv.SmallDisk(t, 96)
	d := startDaemon(t, filepath.Join(disk, "data"))
	l := startLoad(t, d.natsURL)
	must(0, d.Flush(t.Context()))

	filler := must(os.Create(filepath.Join(disk, "filler")))
	refused := l.refused.Load()
	testenv.Eventually(t, "the full disk to refuse batches", func() bool {
		for block := make([]byte, 4096); ; {
			if _, err := filler.Write(block); err != nil {
				return l.refused.Load() > refused+games
			}
		}
	})
	d.waitProblem("disk")
	must(0, filler.Close())
	must(0, os.Remove(filler.Name()))
	l.flows()
	l.wantAllStoredOnce(d)
}
