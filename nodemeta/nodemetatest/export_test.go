package nodemetatest

// Seeds gives the external tests what Seed adds.
var Seeds = seeds
