package sdk_test

import (
	"context"
	"log"
	"os"
	"time"

	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/telemetry"
)

func ExampleConnect() {
	rec, err := sdk.Connect(sdk.Options{
		Run:     telemetry.Run{Game: "keep", Build: "cl-4182", Device: "deck", TargetFPS: 30},
		URL:     os.Getenv("TELEMD_SERVER"),
		Token:   os.Getenv("TELEMD_TOKEN"),
		OnError: func(err error) { log.Print("telemd: ", err) },
	})
	if err != nil {
		log.Fatal(err)
	}
	ai, sleeps := rec.Stat("cpu/enemy"), rec.Counter("sleeps/enemy")

	rec.SetZone("crypt")
	ai.Set(4.2)
	sleeps.Add(1)
	rec.Event(telemetry.EventTier, "enemy", 88, "from", "low", "to", "hibernated")
	_ = rec.EndFrame(33.1)

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if err := rec.Close(ctx); err != nil {
		log.Print("telemd: ", err)
	}
}
